import type { IconNode } from "lucide";
import { h } from "preact";

export function Icon({ of }: { of: IconNode }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}

interface ToolProps {
  icon: IconNode;
  label: string;
  keys?: string;
  onClick: () => unknown;
  disabled?: boolean;
  class?: string;
}

/** A button with no words on it. */
export function Tool({ icon, label, keys, onClick, disabled, class: kind = "" }: ToolProps) {
  return (
    <button
      class={`tool ${kind}`}
      aria-label={label}
      title={keys ? `${label} (${keys})` : label}
      onClick={() => void onClick()}
      disabled={disabled}
    >
      <Icon of={icon} />
    </button>
  );
}

export function Empty({ icon, title, children }: { icon: IconNode; title: string; children?: string }) {
  return (
    <div class="empty">
      <Icon of={icon} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}
