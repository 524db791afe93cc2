import type { Route } from '../../introspect/tables/route.ts';
import { type ApiTable, qualifiedName } from '../../introspect/tables/tables.ts';
import type { Json, JsonObject } from '../../json.ts';
import { sqlName } from '../../rows/sql-text.ts';
import { driverOf } from '../../sources/compile.ts';
import { everyState } from '../../sources/default-filters.ts';
import { literal } from '../../sources/references.ts';
import type { Step } from '../../sources/step.ts';
import type { SyntaxNode } from '../../sql/analyze/syntax-tree.ts';
import type { SqlFacts } from '../../sql/engine-types.ts';
import { constantOf } from '../../sql/scopes/constant.ts';
import { followsComma } from '../../sql/scopes/join-context.ts';
import { keyQuery } from '../../sql/scopes/key-query.ts';
import type { Relation } from '../../sql/scopes/read-scopes.ts';
import type { Renderer, Replacement } from '../../sql/scopes/renderer.ts';
import type { Resolver } from '../../sql/scopes/resolver.ts';
import type { Binding, Choice } from './choose-route.ts';

/** The SELECT that is being compiled. */
export interface Reading {
  readonly resolver: Resolver;
  readonly renderer: Renderer;
  readonly facts: SqlFacts;
  readonly params: JsonObject;
  /** What all the references to a table read of it, so that they get rows of one shape. */
  pathsOf(table: ApiTable): readonly (readonly string[])[];
}

/** A binding, with the `for_each` column that gives its value if it is no constant. */
type Sent = Binding & { readonly input?: string };

/** The step that fetches a table by the chosen route, and the SQL that then stands for the table. */
export async function readTable(
  relation: Relation,
  table: ApiTable,
  { route, bindings }: Choice,
  reading: Reading,
  isReady: (relation: Relation) => boolean,
) {
  const { resolver, renderer, facts, params } = reading;
  const sent = withInputs(bindings, params);
  const keys = sent.flatMap(({ input, node, isMany }) => (input ? [{ name: input, value: node, isMany }] : []));

  const paths = reading.pathsOf(table);
  const widened = allStates(route, sent, paths);
  const values = Object.fromEntries([
    ...sent.map(({ argument, input, node }) => [argument.name, input ? `$${input}` : requestValue(node, params)]),
    ...widened,
  ]);
  // A key from another table may lead nowhere. A 404 for a list that the SQL spells out is more likely a slip.
  const mayBeAbsent = sent.some(
    ({ column, argument, constant }) =>
      column !== undefined && argument.required && (route.isItem || constant === undefined),
  );
  const { catalog } = table;
  const driver = await driverOf(catalog.kind);
  const step: Step = {
    api: catalog.config.name,
    ...driver.tableStep(catalog, route.operation, { values, paths, names: namesIn(facts), mayBeAbsent }),
    ...(keys.length > 0 && {
      for_each: await renderer.query(keyQuery(relation, keys, resolver, isReady) as SyntaxNode),
    }),
  };
  const notes = widened.map(
    ([name, all]) => `${qualifiedName(table)} was read with ${name}=${all}, so that it has every row.`,
  );
  return { step, notes, sourceOver: (name: string) => sourceOver(name, relation, route, sent, reading) };
}

/**
 * The step's table, or a subquery over it where the rows must be matched to their calls, or an argument is read as a column.
 *
 * @example
 * (SELECT i.* FROM (SELECT r.name) AS _row(repo), issues_1 AS i WHERE i._input.repo = _row.repo)
 */
async function sourceOver(
  step: string,
  relation: Relation,
  route: Route,
  sent: readonly Sent[],
  reading: Reading,
): Promise<Replacement> {
  const { resolver, renderer, facts } = reading;
  const own = sqlName(relation.name);
  const inputOf = ({ input = '' }: Sent) => `${own}._input.${sqlName(input)}`;
  const isColumn = ({ column, argument }: Sent) =>
    column !== undefined && (route.columns?.has(column) ?? (route.isItem || !argument.required));
  const lateral = sent.filter((each) => isLateral(each, resolver));
  const added = sent.filter((each) => each.column !== undefined && !isColumn(each));
  // Two calls may give the same row, as when ids ignore case. It counts for the call whose key it has.
  const matched = sent.filter((each) => isColumn(each) && !each.isSingle);
  const hidesInput = sent.some(({ input }) => input) && resolver.pathsInto(relation).some((path) => path.length === 0);
  if (lateral.length + added.length + matched.length === 0 && !hidesInput) return { source: step };

  const aliased = async (node: SyntaxNode, name = '') => `${await renderer.expression(node)} AS ${sqlName(name)}`;
  // An argument comes first, and so wins over an undeclared field of its name, which may mean something else.
  const columns = [
    ...(await Promise.all(
      added.map((each) =>
        each.input ? `${inputOf(each)} AS ${sqlName(each.column ?? '')}` : aliased(each.node, each.column),
      ),
    )),
    `${own}.*${hidesInput ? ' EXCLUDE (_input)' : ''}`,
    ...(facts.names.has('rowid') ? [`${own}.rowid`] : []),
  ];
  // The arguments are worked out before the table comes into view, so that its columns cannot capture their names.
  const row = await Promise.all(lateral.map(({ node }) => renderer.expression(node)));
  const keys = lateral.map(({ input = '' }) => sqlName(input));
  const conditions = [
    ...lateral.map((each, at) => `${inputOf(each)} = _row.${keys[at]}`),
    ...matched.map((each) => `${inputOf(each)} = ${own}.${sqlName(each.column ?? '')}`),
  ];
  const from = `${row.length > 0 ? `(SELECT ${row.join(', ')}) AS _row(${keys.join(', ')}), ` : ''}${step} AS ${own}`;
  const source = `(SELECT ${columns.join(', ')} FROM ${from}${conditions.length > 0 ? ` WHERE ${conditions.join(' AND ')}` : ''})`;

  const isQualified = ({ node }: Sent) => (node.column_names?.length ?? 0) > 1 && resolver.columnOf(node) !== undefined;
  const isPlainJoin = added.length + matched.length === 0 && !hidesInput && lateral.every(isQualified);
  const needs = lateral.flatMap(({ node }) => resolver.extentOf(node).needs);
  if (!isPlainJoin || !followsComma(relation, needs, resolver)) return { source };
  return { source, join: { step, on: lateral.map((each, at) => `${inputOf(each)} = ${row[at]}`).join(' AND ') } };
}

/** A written argument that refers to another table, so that each of that table's rows meets only its own call's rows. */
function isLateral({ column, node }: Binding, resolver: Resolver): boolean {
  return column === undefined && resolver.extentOf(node).needs.length > 0;
}

/** In a request, a `for_each` column hides a param of its name, so each gets a name that no param has. */
function withInputs(bindings: readonly Binding[], params: JsonObject): Sent[] {
  const taken = new Set(Object.keys(params).map((name) => name.toLowerCase()));
  return bindings.map((binding) => {
    if (binding.constant !== undefined) return binding;
    let input = binding.argument.name.toLowerCase().replace(/\W/g, '_').replace(/^\d/, '_$&');
    while (taken.has(input)) input += '_';
    taken.add(input);
    return { ...binding, input };
  });
}

/** With the keys in texts such as `'$.team.name'`, by which SQL reads an object as JSON. */
function namesIn({ names, literals }: SqlFacts): Set<string> {
  const keys = literals.filter((text) => /^[$/]|^\w+$/.test(text)).flatMap((text) => text.toLowerCase().split(/\W+/));
  return new Set([...names, ...keys]);
}

function requestValue(node: SyntaxNode, params: JsonObject): Json {
  const keyOf = (name: string) =>
    Object.hasOwn(params, name) ? name : (Object.keys(params).find((key) => key.toLowerCase() === name) ?? name);
  return constantOf(node, { text: literal, param: (name) => `$${keyOf(name)}` }) ?? null;
}

/** A table means all its rows, but many lists leave out closed ones unless they are asked for every state. */
function allStates(
  { arguments: all, columns, isItem }: Route,
  sent: readonly Sent[],
  paths: readonly (readonly string[])[],
) {
  const isColumn = (name: string) => columns?.has(name) ?? paths.some(([column]) => column === name);
  return all.flatMap((argument) => {
    const { name } = argument;
    const isOpen = !isItem && isColumn(name.toLowerCase()) && !sent.some((each) => each.argument.name === name);
    const everything = isOpen ? everyState(argument) : undefined;
    return everything === undefined ? [] : [[name, everything] as const];
  });
}
