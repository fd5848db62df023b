// Why the selected line ran in this step, or did not; and when else it ran.

import { Check, ChevronLeft, ChevronRight, MousePointerClick, X } from "lucide";
import { layerActivities } from "../activity";
import { sayingWords } from "../builder/words";
import { documentOf } from "../documents";
import { Empty, Icon } from "../Icon";
import { Prose } from "../Prose";
import type { Cite, Condition, Moment, Reason, Saying, Sheet } from "../protocol";
import { causeOf, isLayers, moment, order, reveal, shortName, tab } from "../store";

function Citation({ cite }: { cite: Cite }) {
  return (
    <button class="cite" onClick={() => reveal(cite)}>
      <code>{cite.text}</code>
      <small>{`${shortName(cite.file)}:${cite.line}`}</small>
    </button>
  );
}

function Verdict({ holds }: { holds: boolean }) {
  return (
    <span class={`verdict ${holds ? "good" : "bad"}`}>
      <Icon of={holds ? Check : X} />
    </span>
  );
}

function ReasonView({ reason: { kind, summary, deeds, clues } }: { reason: Reason }) {
  return (
    <article class={`reason ${kind}`}>
      <h4>
        <Prose text={summary} />
      </h4>
      {clues.map(({ cite, holds, note }) => (
        <div class="clue">
          <Verdict holds={holds} />
          <div>
            <Citation cite={cite} />
            {note !== "held" && (
              <p>
                <Prose text={note} />
              </p>
            )}
          </div>
        </div>
      ))}
      <details open={!clues.length}>
        <summary>{kind === "ran" ? "What it did" : "What it would do"}</summary>
        {deeds.map((cite) => (
          <Citation cite={cite} />
        ))}
      </details>
    </article>
  );
}

function sayingsOf(condition: Condition | null): Saying[] {
  if (!condition) return [];
  return "holds" in condition
    ? [condition.holds]
    : ("not" in condition ? [condition.not] : condition.parts).flatMap(sayingsOf);
}

/** In the words of its sentence, since its rules are not the user's own. */
function LayerReason({ now, sheet, index }: { now: Moment; sheet: Sheet; index: number }) {
  const [activity, layer] = [layerActivities(now)[index], sheet.sentences[index]?.layer];
  if (!activity || !layer) return null;
  const summary = {
    leading: layer.trigger
      ? "In charge: it has been triggered, and no higher layer overrides it"
      : "In charge: it needs no trigger, and no higher layer overrides it",
    acting: "Acting beside the others, since it does not override",
    overridden: `Interrupted by layer ${activity.leader}. It will go on from where it was`,
    outranked: `Overridden: layer ${activity.leader} is higher, and in charge`,
    spent: "Done: it has seen its actions through",
    idle: "Waiting for its trigger",
  }[activity.phase];
  return (
    <article
      class={`reason ${activity.phase === "leading" || activity.phase === "acting" ? "ran" : "passed"}`}
    >
      <h4>{summary}</h4>
      {sayingsOf(layer.trigger).map((saying) => {
        const holds = now.truths[saying.at ?? ""];
        return (
          holds !== undefined && (
            <div class="clue">
              <Verdict holds={holds} />
              <span>
                {sayingWords(sheet, saying)} <small>{holds ? "is true" : "is not true"}</small>
              </span>
            </div>
          )
        );
      })}
    </article>
  );
}

function Occasions({ now: { search, position, first, isRunning } }: { now: Moment }) {
  const starts = (search?.stretches ?? []).map(([from]) => from).filter((step) => step > first);
  const [earlier, later] = [
    starts.findLast((step) => step < position),
    starts.find((step) => step > position),
  ];
  if (isRunning) {
    return (
      <button class="button quiet" onClick={() => void order("pause")}>
        Pause to find when it ran
      </button>
    );
  }
  if (!starts.length)
    return <small>{search?.isDone ? "It has not run on this timeline" : "Looking for when it ran…"}</small>;
  return (
    <>
      <small>When it began to run:</small>
      <button
        class="button"
        disabled={earlier === undefined}
        onClick={() => void order("goto", { step: earlier })}
      >
        <Icon of={ChevronLeft} />
        Earlier
      </button>
      <button
        class="button"
        disabled={later === undefined}
        onClick={() => void order("goto", { step: later })}
      >
        Later
        <Icon of={ChevronRight} />
      </button>
    </>
  );
}

export function Why() {
  const now = moment.value;
  const why = now?.why;
  if (!now || !why || (!why.reasons.length && !why.trouble)) {
    return (
      <Empty
        icon={MousePointerClick}
        title={
          why
            ? `There is no rule on line ${why.line}`
            : `Click a ${tab.value?.as === "layers" ? "layer" : tab.value?.as === "chart" ? "state" : "rule"}`
        }
      >
        See why it acts, or what stops it.
      </Empty>
    );
  }
  const sheet = isLayers(why.file) ? documentOf(why.file).sheet.value : null;
  const index =
    sheet?.sentences.findIndex(({ line, lastLine }) => line <= why.line && why.line <= lastLine) ?? -1;
  const isLayer = sheet && index >= 0;
  return (
    <>
      <div class="bar">
        <b>{isLayer ? `Layer ${index + 1}` : `${shortName(why.file)}:${why.line}`}</b>
        <small>in step {(isLayer ? now.position : why.step).toLocaleString("en")}</small>
        <span class="spring" />
        <Occasions now={now} />
      </div>
      <div class="why scroller" role="region" aria-label="Reasons">
        {isLayer ? (
          <LayerReason now={now} sheet={sheet} index={index} />
        ) : (
          why.reasons.map((reason) => <ReasonView reason={reason} />)
        )}
        {why.trouble && !isLayer && <small>{causeOf(why.trouble)}.</small>}
      </div>
    </>
  );
}
