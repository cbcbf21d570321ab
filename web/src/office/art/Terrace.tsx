// The person's place: a table under a parasol. The origin is on the ground.

import { YOU } from "../../canvas/appearance";
import { Head, Torso } from "../../canvas/Portrait";
import { Cat, Mug } from "./Things";
import { Arm } from "./Worker";

export function Terrace() {
  return (
    <>
      <path class="pen" d="M24 0V-104" stroke="#8d6346" stroke-width="3" />
      <path d="M-40-84Q-20-110 24-110T88-84q-16-6-32 0q-16-6-32 0q-16-6-32 0q-16-6-32 0" fill="#ec6a5a" />
      <path d="M24-110Q2-104-8-84q16-6 32 0zM24-110Q68-110 88-84q-16-6-32 0Q46-104 24-110" fill="#fff3dc" />
      <path class="pen" d="M-42 0l4-20l-4-30M-38-19h28L-8 0" stroke="#c08a58" stroke-width="4" />
      <path class="pen" d="M-26-24H-5L-2-5" stroke="#39405e" stroke-width="9" />
      <path class="pen" d="M-3-2.5h7" stroke="#fffaf0" stroke-width="5" />
      <g transform="translate(-23 -27) scale(.86)">
        <Torso who={YOU} />
        <g transform="translate(1 -40) rotate(3)">
          <Head who={YOU} mood="calm" />
        </g>
        <Mug x={2} y={-13} colour="#fffaf0" />
        <Arm who={YOU} joints={[-12, -20, -17, -6, -5, -10]} />
        <Arm who={YOU} joints={[12, -20, 20, -9, 33, -11]} />
      </g>
      <path class="pen" d="M2-31H50M14-1H34" stroke="#c08a58" stroke-width="4" />
      <path class="pen" d="M10-34H28L33-50" stroke="#7d86a8" stroke-width="3" />
      <Cat x={72} y={0} />
    </>
  );
}
