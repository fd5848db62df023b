// The first view: scenarios to build an agent in, and files to watch.

import { Clapperboard, FileCode, type IconNode, Layers, Network, Plus, Users, Workflow } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "./Icon";
import { Thumbnail } from "./map/Thumbnail";
import type { Catalogue, Scenario } from "./protocol";
import { ask, causeOf, order, shortName, tell } from "./store";

const ICONS: Record<string, IconNode | undefined> = {
  team: Users,
  layers: Layers,
  hierarchy: Network,
  controller: Workflow,
  recording: Clapperboard,
};

function ScenarioCard({ scenario: { file, title, about, roles, example, drawing } }: { scenario: Scenario }) {
  const parts = roles.flatMap(({ name, count, programs }) =>
    programs.map((program) => ({
      program,
      name: programs.length > 1 ? shortName(program).replace(/\.\w+$/, "") : name,
      share: programs.length > 1 ? `some of ${count}` : count > 1 ? `${count} of them` : "",
    })),
  );
  return (
    <section class="scenario" aria-label={title}>
      {drawing && <Thumbnail drawing={drawing} />}
      <h3>{title}</h3>
      <p>
        {about
          ?.replace(/ \(`[^)]*\)/g, "")
          .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
          .replace(/[*`]/g, "")}
      </p>
      <ul>
        {parts.map(({ name, program, share }) => (
          <li>
            <span class="role">
              {name} <small>{share}</small>
            </span>
            <button
              class="button quiet"
              aria-label={`Open the ${name}`}
              onClick={() => void order("open", { file, example, program })}
            >
              {example ? "See the example" : "Open"}
            </button>
            <button
              class="button soft"
              aria-label={`Build the ${name}`}
              title="Start with no layers. The file stays as it is until you save."
              onClick={() => void order("open", { file, example, program, isBlank: true })}
            >
              <Icon of={Plus} />
              {example ? "Build it" : "Build anew"}
            </button>
          </li>
        ))}
      </ul>
      <footer>
        {example ? "Will be copied to " : "In "}
        <code>{example ? `${example}/` : file}</code>
      </footer>
    </section>
  );
}

export function Home() {
  const [catalogue, setCatalogue] = useState<Catalogue | null>(null);
  useEffect(() => {
    const load = () =>
      void ask<Catalogue>("catalogue").then(setCatalogue, (error: unknown) => tell(causeOf(error)));
    load();
    addEventListener("focus", load);
    return () => removeEventListener("focus", load);
  }, []);
  if (!catalogue) return <main class="home" />;
  const build = (
    <section>
      {" "}
      <h2>Build an agent from sentences</h2>
      <p class="lead">
        Choose a scenario and a role. The world runs while you write, and you see each layer take charge.
      </p>
      <div class="scenarios">
        {catalogue.scenarios.map((scenario) => (
          <ScenarioCard key={scenario.file} scenario={scenario} />
        ))}
      </div>
    </section>
  );
  const watch = (
    <section>
      {" "}
      <h2>Watch an agent, a team or a recording</h2>
      <p class="lead">
        {catalogue.files.length ? "In " : "There are none yet in "}
        <code>{catalogue.folder}</code>
      </p>
      <div class="files">
        {catalogue.files.map(({ file, kind, hasDraft }) => (
          <button aria-label={file} title={file} onClick={() => void order("open", { file })}>
            <Icon of={ICONS[kind] ?? FileCode} />
            <span>
              {shortName(file)}
              <small>
                {file.includes("/") ? `${kind} in ${file.slice(0, file.lastIndexOf("/"))}` : kind}
              </small>
            </span>
            {hasDraft && <span class="pill warm">Unsaved</span>}
          </button>
        ))}
      </div>
    </section>
  );
  // Whoever has agents here, and no scenario, has come to watch them.
  const isWatcher = catalogue.files.length > 0 && catalogue.scenarios.every((scenario) => scenario.example);
  return (
    <main class="home">
      <div>
        {isWatcher ? [watch, build] : [build, watch]}
        <footer>
          <a href="licences.txt">Licences of the page's libraries</a>
        </footer>
      </div>
    </main>
  );
}
