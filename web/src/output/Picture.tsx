// An image artifact. The daemon calls nothing an image but PNG, JPEG, GIF and WebP, which hold no script.

import type { ArtifactView } from "../api/generated";
import { useReading } from "../state";
import { digits } from "../ui/text";
import { contentOf } from "./artifacts";
import { Pending } from "./Pending";

/** A small file can unpack to gigabytes. */
const MOST_PIXELS = 50_000_000;

async function load(artifact: ArtifactView): Promise<HTMLImageElement> {
  const { name, type, base64 } = await contentOf(artifact, { image: true });
  const image = new Image();
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error(`${name} is not an image that this browser can read.`));
    image.src = `data:${type};base64,${base64 ?? ""}`;
  });
  const { width, height } = image;
  if (width * height > MOST_PIXELS) {
    throw new Error(`At ${digits(width)} × ${digits(height)} pixels, ${name} is too large to show.`);
  }
  return image;
}

export function Picture({ artifact }: { artifact: ArtifactView }) {
  const reading = useReading(() => load(artifact), [], [artifact.sha256]);
  if (!reading.value) return <Pending reading={reading} />;
  return <img class="picture" src={reading.value.src} alt={artifact.name} />;
}
