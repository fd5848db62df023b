/** A message from the server, which puts code between backticks. */
export function Prose({ text }: { text: string }) {
  return (
    <span>{text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? <code>{piece}</code> : piece))}</span>
  );
}
