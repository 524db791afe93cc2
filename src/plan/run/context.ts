import type { JsonObject } from '../../json.ts';
import type { Budget, SqlEngine } from '../../sql/engine-types.ts';
import type { CheckedStep } from '../check/checked-plan.ts';
import type { TableData } from './assemble-table.ts';
import type { RequestContext } from './requests.ts';
import type { WriteLog } from './write-log.ts';

/** What a caller gives to run a plan. */
export type RunContext = Omit<Running, 'tally'>;

/** One run of one plan. */
export interface Running extends RequestContext {
  readonly engine: SqlEngine;
  readonly budget: Budget;
  readonly timezone: string;
  /** Without it, nothing is written. */
  readonly writes?: WriteLog;
  progress(message: string): void;
  /** Told of each table that a step has fetched, even if the SQL then fails. */
  onFetched?(fetched: FetchedTable): void;
}

export interface FetchedTable {
  readonly step: CheckedStep;
  readonly data: TableData;
  readonly params: JsonObject;
}
