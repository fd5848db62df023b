import { effect } from "@preact/signals";
import { CircleAlert, CircleCheck, Unplug } from "lucide";
import { render } from "preact";
import { documentOf, isSending, save } from "./documents";
import { Home } from "./Home";
import { Empty, Icon } from "./Icon";
import { Menus } from "./Menu";
import { Prose } from "./Prose";
import { keepUp, link, moment, order, outline, shortName, tab, toast } from "./store";
import "./style/index.css";
import { TopBar } from "./TopBar";
import { Workspace } from "./Workspace";

function Toast() {
  const shown = toast.value;
  return (
    <div role="status" class="toasts">
      {shown && (
        <div class={`toast ${shown.isError ? "bad" : ""}`}>
          <Icon of={shown.isError ? CircleAlert : CircleCheck} />
          <Prose text={shown.text} />
        </div>
      )}
    </div>
  );
}

function Studio() {
  if (link.value === "connecting") return null;
  const isLost = link.value !== "up";
  return (
    <>
      <div class="studio" inert={isLost}>
        <TopBar />
        {outline.value ? <Workspace /> : <Home />}
      </div>
      {isLost && (
        <div class="veil dim" role="alert">
          <Empty icon={Unplug} title="The studio has stopped">
            Your edits are kept, saved or not. Start jazzyk studio again, and open the new address that it
            prints.
          </Empty>
        </div>
      )}
      <Menus />
      <Toast />
    </>
  );
}

function shortcut(event: KeyboardEvent): (() => unknown) | undefined {
  const within = (selector: string) => event.target instanceof Element && event.target.closest(selector);
  const [key, file] = [event.key.toLowerCase(), tab.value?.file];
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand && key === "s") return save;
  if (!file || event.altKey || within("input:not([type=range]), .cm-editor")) return;
  if (isCommand && (key === "z" || key === "y")) {
    return () => documentOf(file).travel(key === "y" || event.shiftKey ? "redo" : "undo");
  }
  if (isCommand || !moment.value) return;
  if (key === " " && !within("button, summary"))
    return () => order(moment.value?.isRunning ? "pause" : "play");
  if (key === "arrowright") return () => order("step");
  if (key === "arrowleft") return () => order("back");
}

addEventListener("keydown", (event) => {
  const action = event.defaultPrevented ? undefined : shortcut(event);
  if (action) event.preventDefault();
  action?.();
});
addEventListener("beforeunload", (event) => {
  if (isSending()) event.preventDefault();
});
effect(() => {
  document.title = outline.value ? `${shortName(outline.value.entry)} · Jazzyk Studio` : "Jazzyk Studio";
});

render(<Studio />, document.body);
void keepUp();
