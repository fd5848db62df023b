// The builder asks for places, and the map gives them.

import { signal } from "@preact/signals";
import type { Place } from "../protocol";

export interface Picking {
  isRoute: boolean;
  stops: Place[];
  /** The named places, for those who have no mouse. */
  names: string[];
  finish: (stops: Place[] | null) => void;
}

export const picking = signal<Picking | null>(null);
/** The places of the blank that the pointer is over. */
export const preview = signal<Place[]>([]);

export function pickOnMap(isRoute: boolean, names: string[]): Promise<Place[] | null> {
  picking.value?.finish(null);
  return new Promise((resolve) => {
    const finish = (stops: Place[] | null) => {
      picking.value = null;
      resolve(stops?.length ? stops : null);
    };
    picking.value = { isRoute, stops: [], names, finish };
  });
}

export function addStop(stop: Place): void {
  const now = picking.value;
  if (now?.isRoute) picking.value = { ...now, stops: [...now.stops, stop] };
  else now?.finish([stop]);
}
