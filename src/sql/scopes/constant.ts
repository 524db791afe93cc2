import { exactNumber, type Json } from '../../json.ts';
import { argumentsOf, type SyntaxNode } from '../analyze/syntax-tree.ts';

/** How the texts and the params in a constant are written down. A param's name is in lower case. */
interface Spelling {
  text(value: string): Json;
  param(name: string): Json;
}

/** The value of an expression that is only literals and params, or lists and structs of them. Otherwise undefined. */
export function constantOf(node: SyntaxNode, spelling: Spelling): Json | undefined {
  if (node.class === 'PARAMETER') return spelling.param(node.identifier?.toLowerCase() ?? '');
  const { kind, text = '' } = node.literal ?? {};
  if (kind === 'STRING') return spelling.text(text);
  if (kind === 'BOOLEAN') return text.toLowerCase() === 'true';
  if (kind === 'NULL_LITERAL') return null;
  if (kind) return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) ? exactNumber(text) : undefined;
  if (node.function_name !== 'list_value' && node.function_name !== 'struct_pack') return undefined;
  const values = argumentsOf(node).map((item) => constantOf(item, spelling));
  if (!values.every((value) => value !== undefined)) return undefined;
  if (node.function_name === 'list_value') return values;
  return Object.fromEntries(values.map((value, at) => [node.arguments?.[at]?.name ?? '', value]));
}
