import { Kind } from 'graphql';
import { SluiceError } from '../../errors.ts';
import type { GraphqlCatalog, GraphqlOperation } from '../../introspect/catalog.ts';
import { didYouMean } from '../../suggest.ts';
import type { Driver, Source } from '../source.ts';
import type { Step } from '../step.ts';
import { variableEnums } from './argument-enums.ts';
import { parseDocument, unknownMutation, validateAsWritten } from './document.ts';
import { selectionOf } from './selection.ts';
import { graphqlSource } from './source.ts';
import { tableStep } from './table-step.ts';

export const graphqlDriver: Driver<GraphqlCatalog> = {
  argumentEnums: (step, _, catalog) => variableEnums(step, catalog),
  tableStep,

  /** Goes by the document's first root field. */
  offering(catalogs, step) {
    const [first] = parseDocument(step.query ?? '').operation.selectionSet.selections;
    return catalogs.filter(
      ({ operations }) => first?.kind !== Kind.FIELD || operations.some(({ id }) => id === first.name.value),
    );
  },
  compile: (catalog, step) => ({ step, sources: sourcesOf(catalog, step) }),
};

/** One source for each root field, so that each list pages by itself and each mutation is one write. */
function sourcesOf(catalog: GraphqlCatalog, step: Step): Source[] {
  const { ast, operation: definition } = parseDocument(step.query ?? '');
  const kind = definition.operation === 'mutation' ? 'mutation' : 'query';
  const rootType = catalog.schema.getRootType(definition.operation);
  if (!rootType) throw new SluiceError('blocked', `${catalog.config.name} has no ${kind} that may be called.`);
  try {
    validateAsWritten(catalog.schema, ast);
  } catch (error) {
    // A hidden mutation is not in the schema. Naming it gets the attempt audited, and tells the caller nothing new.
    const operation = kind === 'mutation' ? unknownMutation(catalog.schema, ast) : undefined;
    throw operation ? SluiceError.from(error).with({ details: { api: catalog.config.name, operation } }) : error;
  }

  const declared = (definition.variableDefinitions ?? []).map(({ variable }) => variable.name.value);
  const stray = Object.keys(step.variables ?? {}).find((name) => !declared.includes(name));
  if (stray !== undefined) {
    throw new SluiceError(
      'invalid_plan',
      `"variables" has "${stray}", but the document declares no $${stray}.${didYouMean(stray, declared)}`,
    );
  }

  const all = selectionOf(catalog.schema, ast, rootType, definition.selectionSet);
  const roots = all.length > 1 ? all.filter(({ field }) => field.name !== '__typename') : all;
  const twice = roots.find(({ key }, at) => roots.findIndex((other) => other.key === key) !== at);
  if (twice)
    throw new SluiceError(
      'invalid_plan',
      `The root field "${twice.key}" is selected twice in different ways. Give each an alias.`,
    );
  return roots.map((selected) => {
    const id = selected.field.name;
    const operation =
      catalog.operations.find((each) => each.id === id && each.root === kind) ?? unlisted(catalog, id, kind);
    return graphqlSource({
      catalog,
      operation,
      definition,
      selected,
      step,
      suffix: roots.length > 1 ? `_${selected.key}` : '',
    });
  });
}

function unlisted({ config }: GraphqlCatalog, id: string, root: GraphqlOperation['root']): GraphqlOperation {
  const access = id === '__typename' && root === 'query' ? 'read' : 'blocked';
  return { kind: 'graphql', api: config.name, id, root, summary: '', description: '', deprecated: false, access };
}
