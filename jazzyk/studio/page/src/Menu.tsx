// One menu at a time, which a caller awaits.

import { signal } from "@preact/signals";
import { Check, type IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./Icon";

export interface Item<T> {
  label: string;
  value: T;
  /** In place of the label. */
  shown?: ComponentChildren;
  hint?: string;
  icon?: IconNode;
  isCurrent?: boolean;
  /** A rule comes after it. */
  endsGroup?: boolean;
}

export interface Offer<T> {
  title: string;
  items: Item<T>[];
  /** Makes an item of what the user types. */
  typed?: (text: string) => Item<T> | null;
  placeholder?: string;
}

interface Open {
  anchor: DOMRect;
  offer: Offer<unknown>;
  finish: (item: Item<unknown> | null) => void;
  key: number;
}

const MOST_SHOWN = 200;
const open = signal<Open | null>(null);
let count = 0;

/** Gives `null` if the menu is dismissed. */
export function choose<T>(anchor: Element, offer: Offer<T>): Promise<T | null> {
  open.value?.finish(null);
  return new Promise((resolve) => {
    const finish = (item: Item<unknown> | null) => {
      open.value = null;
      if (anchor instanceof HTMLElement) anchor.focus({ preventScroll: true });
      resolve(item ? (item.value as T) : null);
    };
    open.value = { anchor: anchor.getBoundingClientRect(), offer, finish, key: count++ };
  });
}

function Menu({ anchor, offer, finish }: Open) {
  const [text, setText] = useState("");
  const [cursor, setCursor] = useState(-1);
  const box = useRef<HTMLDivElement>(null);
  const wanted = text.trim().toLowerCase();
  const typed = wanted ? offer.typed?.(text.trim()) : null;
  const found = offer.items.filter((item) => item.label.toLowerCase().includes(wanted));
  const items = [...(typed && !found.some((it) => it.label === typed.label) ? [typed] : []), ...found];

  useLayoutEffect(() => {
    const menu = box.current;
    if (!menu) return;
    const [below, above] = [innerHeight - anchor.bottom - 14, anchor.top - 14];
    const isBelow = below >= Math.min(menu.offsetHeight, 300) || below > above;
    menu.style.maxHeight = `${Math.min(isBelow ? below : above, 480)}px`;
    menu.style.left = `${Math.max(8, Math.min(anchor.left, innerWidth - menu.offsetWidth - 8))}px`;
    if (isBelow) menu.style.top = `${anchor.bottom + 6}px`;
    else menu.style.bottom = `${innerHeight - anchor.top + 6}px`;
    (menu.querySelector("input") ?? menu).focus();
  }, []);
  useLayoutEffect(() => box.current?.querySelector(".at")?.scrollIntoView({ block: "nearest" }), [cursor]);

  const onKeyDown = (event: KeyboardEvent) => {
    event.stopPropagation();
    const size = Math.min(items.length, MOST_SHOWN);
    if (event.key === "ArrowDown") setCursor((cursor + 1) % size);
    else if (event.key === "ArrowUp") setCursor((Math.max(cursor, 0) + size - 1) % size);
    else if (event.key === "Enter") finish(items[cursor] ?? null);
    else if (event.key === "Escape" || event.key === "Tab") finish(null);
    else return;
    event.preventDefault();
  };

  return (
    <div class="veil" onClick={(event) => event.target === event.currentTarget && finish(null)}>
      <div class="menu" ref={box} role="menu" aria-label={offer.title} tabIndex={-1} onKeyDown={onKeyDown}>
        <header>{offer.title}</header>
        {(offer.typed ?? offer.items.length > 9) && (
          <input
            aria-label={offer.placeholder ?? "Search"}
            placeholder={offer.placeholder ?? "Search"}
            value={text}
            onInput={(event) => {
              setText(event.currentTarget.value);
              setCursor(0);
            }}
          />
        )}
        <div class="items">
          {items.slice(0, MOST_SHOWN).map((item, index) => (
            <button
              role="menuitem"
              aria-label={item.label}
              tabIndex={-1}
              class={`${index === cursor ? "at" : ""} ${item.endsGroup ? "ends-group" : ""}`}
              onClick={() => finish(item)}
            >
              {item.icon && <Icon of={item.icon} />}
              <span class="label">
                {item.shown ?? item.label}
                {item.hint && <small>{item.hint}</small>}
              </span>
              {item.isCurrent && <Icon of={Check} />}
            </button>
          ))}
          {items.length === 0 && <p>{wanted ? "Nothing matches." : "Type one."}</p>}
          {items.length > MOST_SHOWN && <p>And {items.length - MOST_SHOWN} more: type to find them.</p>}
        </div>
      </div>
    </div>
  );
}

export function Menus() {
  return open.value && <Menu {...open.value} key={open.value.key} />;
}
