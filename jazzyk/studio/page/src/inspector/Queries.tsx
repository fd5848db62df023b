// The box for queries, and the breakpoints, which may be queries too.

import { X } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { Tool } from "../Icon";
import { Prose } from "../Prose";
import type { Answers } from "../protocol";
import { ask, causeOf, moment, order, project, reveal, shortName } from "../store";

/** A query that this agent can be asked. */
function example(): string {
  const forms: Record<string, string | undefined> = {
    asp: "|=NAME [{ near(X, D) }]",
    arena: "see NAME [{ Kind, Name, Distance }]",
    rhai: "query NAME [{ X = 1 + 1 }]",
  };
  for (const [type, form] of Object.entries(forms)) {
    const module = moment.value?.modules.find((it) => it.type === type);
    if (module && form) return form.replace("NAME", module.name);
  }
  return "|=module [{ formula }]";
}

function QueryBox({
  label,
  action,
  submit,
}: {
  label: string;
  action: string;
  submit: (query: string) => unknown;
}) {
  const [text, setText] = useState("");
  const onSubmit = (event: Event) => {
    event.preventDefault();
    if (text.trim()) submit(text.trim());
  };
  return (
    <form class="bar" onSubmit={onSubmit}>
      <input
        class="code"
        aria-label={label}
        placeholder={example()}
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button class="button soft" disabled={!moment.value}>
        {action}
      </button>
    </form>
  );
}

export function Ask() {
  const [asked, setAsked] = useState<{ query: string } | null>(null);
  const [outcome, setOutcome] = useState<Answers | string | null>(null);
  const now = moment.value;
  // In a pause, the answers follow the timeline.
  useEffect(() => {
    if (asked) ask<Answers>("ask", asked).then(setOutcome, (error: unknown) => setOutcome(causeOf(error)));
  }, [asked, now?.isRunning ? null : now?.position]);
  return (
    <>
      <QueryBox label="Query" action="Ask" submit={(query) => setAsked({ query })} />
      <div class="answers scroller" role="region" aria-label="Answers">
        {outcome === null && (
          <small>Any query, as after “when”. It may use the program's macros, and changes nothing.</small>
        )}
        {typeof outcome === "string" && (
          <p class="refusal">
            <Prose text={outcome} />
          </p>
        )}
        {outcome && typeof outcome !== "string" && (
          <>
            <p>
              <span class={`pill ${outcome.rows.length ? "good" : "bad"}`}>
                {outcome.rows.length ? "Yes" : "No"}
              </span>
              <small>
                after step {outcome.step.toLocaleString("en")}
                {outcome.isCut && `; these are the first ${outcome.rows.length} answers`}
              </small>
            </p>
            {outcome.rows.length > 0 && outcome.variables.length > 0 && (
              <table>
                <tr>
                  {outcome.variables.map((name) => (
                    <th>{name}</th>
                  ))}
                </tr>
                {outcome.rows.map((row) => (
                  <tr>
                    {row.map((value) => (
                      <td>{value}</td>
                    ))}
                  </tr>
                ))}
              </table>
            )}
          </>
        )}
      </div>
    </>
  );
}

export function Breakpoints() {
  const list = project.value?.breakpoints ?? [];
  return (
    <>
      <QueryBox
        label="A query to stop at"
        action="Stop when it turns true"
        submit={(query) => order("breakpoints", { list: [...list, { query }] })}
      />
      <div class="breakpoints scroller">
        {list.map((it, index) => (
          <p class={moment.value?.hit === index ? "is-hit" : ""}>
            {"query" in it ? (
              <span>{it.query}</span>
            ) : (
              <button onClick={() => reveal(it)}>{`${shortName(it.file)}:${it.line}`}</button>
            )}
            <Tool
              icon={X}
              label="Remove the breakpoint"
              onClick={() => order("breakpoints", { list: list.toSpliced(index, 1) })}
            />
          </p>
        ))}
        <small>Click a line's number to stop after each step that runs it.</small>
      </div>
    </>
  );
}
