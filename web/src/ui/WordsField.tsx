// Where a command is typed. It is not an `input`, which would silently join pasted lines into one.

import { Field, VERBATIM } from "./parts";

interface Props {
  label: string;
  name: string;
  hint: string;
  required: boolean;
  placeholder?: string;
  defaultValue?: string;
}

export function WordsField({ label, hint, ...rest }: Props) {
  return (
    <Field label={label} hint={hint}>
      {(control) => <textarea {...control} {...rest} class="input words" rows={2} {...VERBATIM} />}
    </Field>
  );
}
