import { RowSet } from './row-set.ts';

/** A JSON value in which every outermost array is a `RowSet`, so that its elements stay bytes. */
export type Outline = null | boolean | number | bigint | string | RowSet | OutlineObject;
export type OutlineObject = { readonly [key: string]: Outline };
type Around<T> = { readonly [key: string]: Outline | T | Around<T> };

export function isOutlineObject(value: Outline | undefined): value is OutlineObject {
  return typeof value === 'object' && value !== null && !(value instanceof RowSet);
}

export function outlineAt(outline: Outline | undefined, path: readonly string[]): Outline | undefined {
  return path.reduce((at, name) => (isOutlineObject(at) && Object.hasOwn(at, name) ? at[name] : undefined), outline);
}

/** A copy with another value at a path, or where the path meets something that is no object. */
export function withOutlineAt<T>(
  outline: Outline | undefined,
  [name, ...rest]: readonly string[],
  value: T,
): T | Around<T> {
  if (name === undefined || !isOutlineObject(outline)) return value;
  return { ...outline, [name]: withOutlineAt(outline[name], rest, value) };
}

/** Everything but the value at `path`. */
export function around(outline: Outline | undefined, [name, ...rest]: readonly string[]): OutlineObject {
  if (!isOutlineObject(outline) || name === undefined) return {};
  const { [name]: inner, ...others } = outline;
  const kept = around(inner, rest);
  return Object.keys(kept).length > 0 ? { ...others, [name]: kept } : others;
}

/** The dotted path of every list, for errors that say what `rows` could be. */
export function listPaths(outline: Outline | undefined, above: readonly string[] = []): string[] {
  if (outline instanceof RowSet) return [above.join('.')];
  return isOutlineObject(outline)
    ? Object.entries(outline).flatMap(([name, field]) => listPaths(field, [...above, name]))
    : [];
}
