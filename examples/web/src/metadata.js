// onnxruntime-web does not expose a model's metadata, so it is read from the protobuf here.

const METADATA_PROPS = 14;
const VARINT = 0;

/** The sample_rate, hop, window, before, after and thresholds in the bytes of a model.onnx. */
export function readMetadata(bytes) {
  const text = new TextDecoder();
  const entries = [...fields(bytes)]
    .filter(({ number }) => number === METADATA_PROPS)
    .map(({ content }) => [...fields(content)].map((field) => text.decode(field.content)));
  return Object.fromEntries(entries.map(([key, value]) => [key, JSON.parse(value)]));
}

/** A message's strings and messages. Those read here hold nothing else but integers. */
function* fields(bytes) {
  let position = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[position++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
  while (position < bytes.length) {
    const [tag, length] = [varint(), varint()];
    if (tag % 8 === VARINT) continue;
    yield { number: tag >> 3, content: bytes.subarray(position, (position += length)) };
  }
}
