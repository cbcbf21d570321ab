// Modal dialogs. The browser's own element keeps the focus inside, and gives it back afterwards.

import "./modal.css";
import { signal } from "@preact/signals";
import type { ComponentChildren, DialogHTMLAttributes, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { describe } from "../api/operations";
import { useAction } from "./hooks";
import { Problem } from "./parts";
import { toast } from "./Toasts";

type ModalProps = { label: string; onDismiss: () => void } & DialogHTMLAttributes<HTMLDialogElement>;

export function Modal({ label, onDismiss, ...rest }: ModalProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    const opener = document.activeElement;
    element?.showModal();
    return () => {
      element?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  // One that the page has closed itself is gone by the time of the event, and another may be open.
  const onClose = () => dialog.current?.isConnected && onDismiss();
  return <dialog ref={dialog} aria-label={label} onClose={onClose} {...rest} />;
}

const current = signal<VNode | null>(null);

/** Only one dialog shows at a time, over everything else. */
export function showDialog(dialog: VNode): void {
  current.value = dialog;
}

export function closeDialog(): void {
  current.value = null;
}

export const Dialogs = () => current.value;

interface ButtonsProps {
  /** The word on the button that submits the form. Without it there is only a way out. */
  action?: string | undefined;
  isDestructive?: boolean | undefined;
  busy?: boolean;
  /** Whether leaving now means that nothing is done. */
  mayCancel?: boolean;
}

export function DialogButtons({ action, isDestructive, busy = false, mayCancel }: ButtonsProps) {
  return (
    <div class="modal-buttons">
      <button type="button" class="button" onClick={closeDialog}>
        {mayCancel ? "Cancel" : "Close"}
      </button>
      {action && (
        <button type="submit" class={`button ${isDestructive ? "danger" : "primary"}`} aria-disabled={busy}>
          {busy ? "Working…" : action}
        </button>
      )}
    </div>
  );
}

export type Fields = (name: string) => string;

interface FormProps {
  title: string;
  /** The word on its button. */
  action: string;
  isDestructive?: boolean;
  /** If this fails, the dialog stays and says why. */
  onSubmit: (field: Fields) => Promise<unknown>;
  children: ComponentChildren;
}

export function FormDialog({ title, action, isDestructive, onSubmit, children }: FormProps) {
  const { busy, problem, perform } = useAction();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    const own = current.value;
    void perform(async () => {
      try {
        await onSubmit((name) => String(data.get(name) ?? "").trim());
      } catch (error) {
        if (current.value !== own) toast(describe(error), "problem");
        throw error;
      }
      if (current.value === own) closeDialog();
    });
  }

  return (
    <Modal class="modal" label={title} onDismiss={closeDialog}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        <Problem text={problem} />
        <DialogButtons action={action} isDestructive={isDestructive} busy={busy} mayCancel={!busy} />
      </form>
    </Modal>
  );
}
