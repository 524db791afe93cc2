import { stringifyJson } from '../json.ts';
import { describeSearch } from '../server/mcp/render.ts';
import { printRows } from './output.ts';
import { note, print } from './terminal.ts';
import { type CallOptions, withGateway } from './with-gateway.ts';

export async function search(words: readonly string[], options: CallOptions): Promise<void> {
  const { limit, format } = options;
  const found = await withGateway(options, (gateway, call) => gateway.search({ text: words.join(' '), limit }, call));
  note(...found.warnings.map((warning) => `Warning: ${warning}`));
  if (format === 'json') return void process.stdout.write(`${stringifyJson(found)}\n`);
  // Arguments and columns are too long for a table's cells, and they are what a plan's author is after.
  if (format === 'table') return print(describeSearch({ ...found, warnings: [] }));
  const rows = [
    ...found.operations.map((hit) => [
      hit.api,
      hit.operation,
      hit.summary,
      hit.arguments,
      hit.columns,
      hit.table ?? null,
      hit.seen ?? null,
    ]),
    ...found.recipes.map((recipe) => [
      recipe.apis.join(' '),
      `r_${recipe.name}`,
      recipe.description,
      recipe.input_schema.properties ?? null,
      null,
      null,
      null,
    ]),
  ];
  printRows({ columns: ['api', 'operation', 'summary', 'arguments', 'columns', 'table', 'seen'], rows }, format);
}
