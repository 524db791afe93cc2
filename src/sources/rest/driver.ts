import type { RestCatalog } from '../../introspect/catalog.ts';
import type { Driver } from '../source.ts';
import { argumentEnums } from './argument-enums.ts';
import { withParsedBody } from './body.ts';
import { addressOf, matchOperation, noSuchOperation } from './operation.ts';
import { restSource } from './source.ts';
import { tableStep } from './table-step.ts';

export const restDriver: Driver<RestCatalog> = {
  argumentEnums,
  tableStep: (_, operation, read) => tableStep(operation, read),

  offering(catalogs, step) {
    const address = addressOf(step);
    const found = catalogs.filter((catalog) => matchOperation(catalog, address));
    if (found.length === 0) throw noSuchOperation(catalogs, address);
    return found;
  },

  compile(catalog, written) {
    const address = addressOf(written);
    const match = matchOperation(catalog, address);
    if (!match) throw noSuchOperation([catalog], address);
    const step = withParsedBody(written, match.operation.body);
    return { step, sources: [restSource(catalog, match, address, step)] };
  },
};
