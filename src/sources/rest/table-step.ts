import type { RestOperation } from '../../introspect/catalog.ts';
import type { TableRead } from '../source.ts';
import type { Step } from '../step.ts';
import { STEP_FIELD_OF } from './arguments.ts';

/** The step that reads an operation as a table. */
export function tableStep({ path, parameters }: RestOperation, { values, mayBeAbsent }: TableRead): Step {
  const step: Step = { path };
  for (const [name, value] of Object.entries(values)) {
    const named = parameters.filter((parameter) => parameter.name === name);
    const field = STEP_FIELD_OF[(named.find((parameter) => parameter.in === 'path') ?? named[0])?.in ?? 'query'];
    step[field] = { ...step[field], [name]: value };
  }
  return mayBeAbsent ? { ...step, allow_404: true } : step;
}
