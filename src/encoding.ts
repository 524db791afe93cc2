// Node's own TextDecoder reads Windows-1252 as Latin-1, which turns the euro sign and curly quotes into control characters.
import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { SluiceError } from './errors.ts';

/** Who is blamed for bytes that are not text, and what was said of their encoding. */
interface Origin {
  /** A file's path, or `The response`. */
  readonly name: string;
  readonly code: SluiceError['code'];
  readonly contentType?: string;
}

export const RESPONSE = { name: 'The response', code: 'bad_response' } as const;

/** Enough for a byte order mark or an XML declaration. */
const HEAD_BYTES = 128;
const CHARSET = /charset\s*=\s*"?([\w:.-]+)/i;
/** A declaration that can be read byte by byte is not in UTF-16, whatever it says. */
const XML_ENCODING = /^<\?xml[^>]*\sencoding\s*=\s*["'](?!utf-?16)([\w:.-]+)/i;

/**
 * The text of a file or a body, in the encoding that it declares, or else UTF-8. Nothing is guessed or replaced.
 *
 * @example decodeText(await readFile(file), { name: file, code: 'invalid_config' })
 */
export function decodeText(bytes: Uint8Array, origin: Origin, { keepMark = false } = {}): string {
  const encoding = declaredEncoding(bytes, origin);
  const text = decoderOf(encoding, origin, keepMark)(bytes);
  // UTF-16 without its mark passes for UTF-8, with a NUL beside each letter.
  if (text.includes('\0')) throw notValid(encoding, origin);
  return text;
}

/** The same for a body that streams. */
export async function* decodeStream(utf8: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decode = decoderOf('utf-8', RESPONSE);
  for await (const chunk of utf8) yield decode(chunk, { stream: true });
  yield decode();
}

/**
 * A body in UTF-8. One that is in UTF-8 already passes unchecked. Any other comes out with a byte order mark, which
 * outranks the charset that its Content-Type or its XML declaration still names.
 */
export async function* inUtf8(chunks: AsyncIterable<Uint8Array>, contentType = ''): AsyncGenerator<Uint8Array> {
  const source = chunks[Symbol.asyncIterator]();
  try {
    const { head, rest } = await peek(source, HEAD_BYTES);
    const encoding = declaredEncoding(head, { ...RESPONSE, contentType });
    if (encoding === 'utf-8') {
      yield head;
      return yield* rest ?? [];
    }
    const decode = decoderOf(encoding, RESPONSE);
    yield Buffer.from(`\ufeff${decode(head, { stream: true })}`);
    for await (const chunk of rest ?? []) yield Buffer.from(decode(chunk, { stream: true }));
    yield Buffer.from(decode());
  } finally {
    await source.return?.();
  }
}

/** Reads until at least `least` bytes have come. There is no `rest` if the body ended first. */
export async function peek(
  source: AsyncIterator<Uint8Array>,
  least: number,
): Promise<{ head: Buffer; rest?: AsyncIterable<Uint8Array> }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  while (size < least) {
    const { done, value } = await source.next();
    if (done) return { head: joined(chunks) };
    chunks.push(value);
    size += value.length;
  }
  return { head: joined(chunks), rest: { [Symbol.asyncIterator]: () => source } };
}

/** Reads until the body ends or passes `most` bytes. */
export async function readBytes(
  body: AsyncIterable<Uint8Array>,
  most: number,
): Promise<{ bytes: Buffer; whole: boolean }> {
  const source = body[Symbol.asyncIterator]();
  const { head, rest } = await peek(source, most + 1);
  await source.return?.();
  return { bytes: head, whole: !rest };
}

/** The same as text, for messages, in which a wrong byte may become U+FFFD. */
export async function readText(
  utf8: AsyncIterable<Uint8Array>,
  most: number,
): Promise<{ text: string; whole: boolean }> {
  const { bytes, whole } = await readBytes(utf8, most);
  return { text: new TextDecoder().decode(bytes), whole };
}

function joined(chunks: readonly Uint8Array[]): Buffer {
  const [only] = chunks;
  return chunks.length === 1 && Buffer.isBuffer(only) ? only : Buffer.concat(chunks);
}

/** The order is that of RFC 7303. */
function declaredEncoding(bytes: Uint8Array, { name, code, contentType = '' }: Origin): string {
  const label =
    getBOMEncoding(bytes) ??
    CHARSET.exec(contentType)?.[1] ??
    XML_ENCODING.exec(Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString('latin1'))?.[1] ??
    'utf-8';
  // Servers also write `utf8mb4` and `utf-8-sig`. ASCII is a part of UTF-8, although browsers read it as Windows-1252.
  const encoding = normalizeEncoding(label.replace(/^utf-?8.*|^(us-)?ascii$/i, 'utf-8'));
  if (encoding && encoding !== 'replacement') return encoding;
  throw new SluiceError(code, `${name} is in the unknown charset "${label}".`);
}

function decoderOf(encoding: string, origin: Origin, keepMark = false) {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: keepMark });
  return (bytes?: Uint8Array, options?: { stream: boolean }): string => {
    try {
      return decoder.decode(bytes, options);
    } catch {
      throw notValid(encoding, origin);
    }
  };
}

function notValid(encoding: string, { name, code, contentType }: Origin): SluiceError {
  const advice =
    code === 'bad_response' || contentType !== undefined
      ? 'The server must name its encoding in Content-Type, as in "; charset=windows-1252".'
      : 'It may be in another encoding, such as Windows-1252: save it as UTF-8.';
  return new SluiceError(code, `${name} is not valid ${encoding.toUpperCase()}. ${advice}`);
}
