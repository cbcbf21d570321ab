// How far a transfer has come.

export function Progress({ label, share }: { label: string; share: number }) {
  return (
    <span class="transfer">
      <progress aria-label={label} value={share} />
      <span class="faint" aria-hidden="true">
        {Math.floor(share * 100)}%
      </span>
    </span>
  );
}
