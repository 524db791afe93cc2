import { invalidPlan } from '../../errors.ts';
import { isIdentifier } from '../../introspect/search/nouns.ts';
import type { Route, TableArgument } from '../../introspect/tables/route.ts';
import { type ApiTable, callOf, qualifiedName, requiredOf, routesOf } from '../../introspect/tables/tables.ts';
import { isList, type Json } from '../../json.ts';
import { plain } from '../../paging/vocabulary.ts';
import type { ValueType } from '../../rows/value-type.ts';
import { choicesIn, defaultFilter, everyState, isPresentation, isState } from '../../sources/default-filters.ts';
import type { SyntaxNode } from '../../sql/analyze/syntax-tree.ts';
import { call, text as quoted, selectOf } from '../../sql/values/build-syntax.ts';
import { didYouMean } from '../../suggest.ts';

/** A value that the SQL offers for an argument. */
export interface Operand {
  readonly node: SyntaxNode;
  /** Set for a literal or a param. It is `PENDING` for a recipe's param that has no value yet. */
  readonly constant?: Json | typeof PENDING;
  /** Whether it has one value for the whole statement. */
  readonly isSingle: boolean;
  readonly isMany?: boolean;
}

/** An equality that every row of the table must meet to count. */
export interface Filter extends Operand {
  readonly column: string;
  /** Whether it may also be sent where the table can be read without it. */
  readonly mayNarrow: boolean;
  /** The values after IN, where they are constants. */
  readonly members?: Json;
}

/** An argument and its value. One that came from an equality has a `column`. */
export type Binding = Operand & { readonly argument: TableArgument; readonly column?: string };

export interface Choice {
  readonly route: Route;
  readonly bindings: readonly Binding[];
}

export interface Offer {
  readonly table: ApiTable;
  readonly given: readonly (Operand & { readonly name?: string })[];
  readonly filters: readonly Filter[];
  /** The columns that the SQL reads; undefined stands for all of them. */
  readonly columns: readonly (string | undefined)[];
}

/** Ids that bound a list or leave a row out, and lists of ids. */
const NO_EQUALITY = /^(max|min|last|since|after|before|from|to|start|end|exclude|not)|s$/;

export const PENDING = Symbol('pending');

/** The route that fetches least, with what is sent to it. Undefined while every route lacks an argument. */
export function chooseRoute(offer: Offer): Choice | undefined {
  const complete = routesOf(offer.table).flatMap((route) => {
    const given = bindGiven(route, offer.given);
    const lacking = requiredOf(route).filter((argument) => !given?.some((each) => each.argument === argument));
    const filled = lacking.flatMap((argument) => bindFilter(argument, offer.filters) ?? []);
    return given && filled.length === lacking.length ? [{ route, bindings: [...given, ...filled] }] : [];
  });
  const [plainest, next] = complete.toSorted(byPlainness);
  if (!plainest) return undefined;
  if (next && byPlainness(plainest, next) === 0) {
    const operations = `${plainest.route.operation.id} and ${next.route.operation.id}`;
    throw invalidPlan(`${qualifiedName(offer.table)} fits both ${operations} here. Write a step for the one you mean.`);
  }
  const choice = complete.find((each) => narrows(each, plainest, offer)) ?? plainest;
  return choice.route.isItem
    ? choice
    : { ...choice, bindings: [...choice.bindings, ...optionalFilters(choice, offer)] };
}

/** Says which argument is unknown or missing, and shows the right calls. */
export function noRoute({ table, given, filters }: Offer) {
  const routes = routesOf(table);
  const calls = `Write ${routes.map((route) => callOf(table, route)).join(' or ')}`;
  const names = given.flatMap(({ name }) => name ?? []);
  const stray = names.find((name) => !routes.some((route) => argumentNamed(route, name)));
  const known = [
    ...new Set(routes.flatMap((route) => route.arguments.filter(({ isPaging }) => !isPaging).map(({ name }) => name))),
  ];
  if (stray !== undefined) {
    const offered = known.length > 0 ? `Its arguments are: ${known.slice(0, 40).join(', ')}.` : 'It takes none.';
    return invalidPlan(
      `${qualifiedName(table)} has no argument "${stray}".${didYouMean(stray, known)} ${offered} Filter by columns in WHERE.`,
    );
  }
  const [nearest] = routes.filter((route) => names.every((name) => argumentNamed(route, name)));
  const isGiven = (argument: TableArgument) =>
    names.some((name) => isSame(name, argument.name)) || bindFilter(argument, filters);
  const missing = nearest ? requiredOf(nearest).filter((argument) => !isGiven(argument)) : [];
  const fault =
    missing.length > 0
      ? `needs ${missing.map(({ name }) => name).join(', ')}`
      : 'does not take these arguments together';
  const advice = 'Each ? is a value, or a column of a table to its left in FROM.';
  return invalidPlan(`${qualifiedName(table)} ${fault}. ${calls}. ${advice}`);
}

/** Undefined if the route lacks one of them. Those without a name are its required arguments, in order. */
function bindGiven(route: Route, given: Offer['given']): Binding[] | undefined {
  const bindings = given.flatMap((operand, at) => {
    const argument = operand.name === undefined ? requiredOf(route)[at] : argumentNamed(route, operand.name);
    return argument ? [{ ...operand, argument }] : [];
  });
  return new Set(bindings.map(({ argument }) => argument.name)).size === given.length ? bindings : undefined;
}

function argumentNamed({ arguments: all, isOpen }: Route, name: string): TableArgument | undefined {
  const declared = all.find((each) => each.name === name) ?? all.find((each) => isSame(each.name, name));
  const undeclared = {
    name,
    type: { kind: 'unknown' },
    required: false,
    isPaging: false,
    selectsBy: () => false,
  } as const;
  return declared ?? (isOpen ? undeclared : undefined);
}

function isSame(one: string, other: string): boolean {
  return one.toLowerCase().replaceAll('-', '_') === other.toLowerCase().replaceAll('-', '_');
}

/** Of several equalities on one argument any will do, since the SQL applies them all. */
function bindFilter(argument: TableArgument, filters: readonly Filter[]): (Binding & Filter) | undefined {
  const cost = ({ constant, isSingle }: Filter) => (constant !== undefined ? 0 : isSingle ? 1 : 2);
  const [filter] = filters.filter(({ column }) => argument.selectsBy(column)).sort((a, b) => cost(a) - cost(b));
  return filter && { ...filter, argument };
}

/** First the route that takes least from equalities, and then the one that the written arguments pin down most. */
function byPlainness(one: Choice, other: Choice): number {
  const taken = ({ bindings }: Choice) => bindings.filter(({ column }) => column !== undefined).length;
  const age = ({ route }: Choice) => Number(route.operation.deprecated);
  return (
    taken(one) - taken(other) || requiredOf(other.route).length - requiredOf(one.route).length || age(one) - age(other)
  );
}

/** Whether a route that takes more from equalities gives the rows that the SQL wants of the plainer one. */
function narrows({ route, bindings }: Choice, plainer: Choice, { filters, columns }: Offer): boolean {
  const shared = plainer.bindings.map(({ argument }) => argument.name);
  const extra = bindings.filter(({ argument }) => !shared.includes(argument.name));
  if (extra.length === 0 || bindings.length - extra.length < shared.length) return false;
  // A route that takes any argument may as well ignore the list's filters.
  if (route.isOpen && shared.length > requiredOf(plainer.route).length) return false;
  const listed = plainer.route.columns;
  // What is no column of the plainer route can only have been meant as an argument.
  if (listed && extra.every(({ column }) => column !== undefined && !listed.has(column))) return true;

  const key = extra.length === 1 ? filters.find(({ node }) => node === extra[0]?.node) : undefined;
  const wanted = columns.flatMap((column) => column ?? [...(listed?.keys() ?? [])]);
  const isAlike = (column: string) =>
    listed?.has(column) ? covers(route.columns?.get(column), listed.get(column)) : route.columns?.has(column);
  const hasSameRows = !listed || (!!route.columns && wanted.every(isAlike));
  // Rows that have an id may share a name, and the item route gives only one of them.
  const isUnique = !(listed?.has('id') && /^(name|title)$/.test(key?.column ?? ''));
  return route.isItem && hasSameRows && isUnique && !!key && !!extra[0] && maySend(key, extra[0].argument, route);
}

/** An item often has more than its list's row, and sometimes other things, such as an object in the place of its id. */
function covers(item: ValueType | undefined, row: ValueType | undefined): boolean {
  if (item === row) return true;
  if (item?.kind === 'list' && row?.kind === 'list') return covers(item.item, row.item);
  if (item?.kind !== 'object' || row?.kind !== 'object') return item?.kind === row?.kind;
  return [...row.fields].every(([name, field]) => covers(item.fields.get(name), field));
}

/** The ids and the enum members that narrow a list. Any other argument may mean something else than its column. */
function optionalFilters({ route, bindings }: Choice, offer: Offer): Binding[] {
  return route.arguments.flatMap((argument) => {
    const { name, type, isPaging } = argument;
    if (isPaging || bindings.some((each) => each.argument.name === name)) return [];
    const isEnum = choicesIn(type).length > 0 && !isPresentation(name);
    const isId = isIdentifier(name) && !NO_EQUALITY.test(plain(name));
    const sendable = isEnum || isId ? offer.filters.filter((filter) => maySend(filter, argument, route)) : [];
    return bindFilter(argument, sendable) ?? (isEnum ? eachState(argument, route, offer) : undefined) ?? [];
  });
}

/**
 * A list may show only some states unless it is asked for others, and offer no `all`. SQL that looks at the state then
 * needs a call for each one that it wants.
 */
function eachState(argument: TableArgument, route: Route, { filters, columns }: Offer): Binding | undefined {
  const choices = choicesIn(argument.type);
  const column = columns.find((each) => each !== undefined && argument.selectsBy(each));
  const tellsOfDefault = isState(argument.name) && /\bdefault/i.test(argument.description ?? '');
  const isFiltered = argument.default == null ? tellsOfDefault : defaultFilter(argument).length > 0;
  const hidesRows = isFiltered || isState(argument.name);
  if (column === undefined || !hidesRows || everyState(argument)) return undefined;
  const areChoices = (values: Json | undefined) =>
    isList(values) && values.length > 0 && values.every((value) => choices.includes(String(value)));
  const listed = filters.find((filter) => filter.column === column && areChoices(filter.members));
  if (listed) return { ...listed, argument };
  const declared = choicesIn(route.columns?.get(column) ?? { kind: 'unknown' });
  if (!isFiltered || !areChoices(declared)) return undefined;
  const node = selectOf([call('unnest', call('list_value', ...declared.map(quoted)))]);
  return { argument, column, node, isMany: true, isSingle: false };
}

/** Whether the API will read the value as the SQL does. If it might not, the SQL alone filters. */
function maySend(
  { constant, mayNarrow, column }: Filter,
  { type }: TableArgument,
  { columns, isItem, neighbours = [] }: Route,
): boolean {
  const choices = choicesIn(type);
  // A key that is text, beside a column of numbers, is more likely a slug.
  if (isItem && type.kind === 'string' && columns?.get(column)?.kind === 'integer') return false;
  if (!mayNarrow || constant === PENDING) return mayNarrow;
  if (constant === undefined) return choices.length === 0;
  if (typeof constant === 'object' || typeof constant === 'boolean') return false;
  const text = String(constant);
  if (neighbours.includes(text)) return false;
  if (choices.length > 0) return choices.includes(text);
  const isNumeric = (each: ValueType | undefined) => each?.kind === 'integer' || each?.kind === 'number';
  // As a number, 7 also equals the text "007".
  if (typeof constant !== 'string' && columns?.get(column)?.kind === 'string') return false;
  if (typeof constant !== 'string' || isNumeric(type) || isNumeric(columns?.get(column)))
    return /^(0|[1-9]\d*)$/.test(text);
  return /^\w[\w@.:+~-]*$/.test(text);
}
