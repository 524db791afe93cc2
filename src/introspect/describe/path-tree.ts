/** A path to a central list is folded as late as one this many levels nearer the root. */
const CENTRAL_LEAD = 10;

/** Where an operation stands in the map. */
export interface TreePath {
  readonly segments: readonly string[];
  /** Printed after the last segment, such as `?q` for a required argument. */
  readonly suffix: string;
  /** Whether it is among the last to be folded. */
  readonly isCentral: boolean;
}

interface TreeNode {
  readonly segment: string;
  /** Present where an operation ends. */
  suffix?: string;
  /** How many operations end here or below. */
  size: number;
  leadsToCentral?: boolean;
  /** How many fixed segments lead here. */
  readonly depth: number;
  readonly children: Map<string, TreeNode>;
}

/**
 * Prints paths with each shared prefix once. If that takes more than `chars`, the deepest and smallest branches are
 * folded into counts.
 *
 * @example
 * // For /orders, /orders/{id}, /stats/daily and /stats/weekly:
 * 'orders[{id}] stats(daily weekly)'
 */
export function printTree(paths: readonly TreePath[], chars: number): string {
  const root = treeOf(paths);
  const whole = printChildren(root, () => true);
  if (whole.length <= chars) return whole;

  // A parent never costs more than its child and the sort is stable, so the first n nodes always form a tree.
  const cost = ({ depth, size, leadsToCentral }: TreeNode) =>
    depth - Math.log2(size) / 2 - (leadsToCentral ? CENTRAL_LEAD : 0);
  const nodes = descendantsOf(root).sort((a, b) => cost(a) - cost(b));
  const places = new Map(nodes.map((node, place) => [node, place]));
  const printFirst = (count: number) => printChildren(root, (node) => (places.get(node) ?? 0) < count);
  let [fitting, tooMany] = [0, nodes.length];
  while (tooMany - fitting > 1) {
    const count = Math.floor((fitting + tooMany) / 2);
    if (printFirst(count).length <= chars) fitting = count;
    else tooMany = count;
  }
  return printFirst(fitting);
}

function treeOf(paths: readonly TreePath[]): TreeNode {
  const root: TreeNode = { segment: '', size: 0, depth: 0, children: new Map() };
  for (const { segments, suffix, isCentral } of paths) {
    let node = root;
    for (const segment of segments) {
      const depth = node.depth + (segment.startsWith('{') ? 0 : 1);
      const child: TreeNode = node.children.get(segment) ?? { segment, size: 0, depth, children: new Map() };
      node.children.set(segment, child);
      child.size++;
      child.leadsToCentral ||= isCentral;
      node = child;
    }
    node.suffix ??= suffix;
  }
  return root;
}

function descendantsOf({ children }: TreeNode): TreeNode[] {
  return [...children.values()].flatMap((child) => [child, ...descendantsOf(child)]);
}

function printChildren({ children }: TreeNode, isShown: (node: TreeNode) => boolean): string {
  const printed: string[] = [];
  let folded = 0;
  for (const child of children.values()) {
    if (isShown(child)) printed.push(printNode(child, isShown));
    else folded += child.size;
  }
  return [...printed, ...(folded > 0 ? [`…${folded}`] : [])].join(' ');
}

function printNode(node: TreeNode, isShown: (node: TreeNode) => boolean): string {
  const { segment, suffix, children } = node;
  const name = /[\s()[\]?"]/.test(segment) ? JSON.stringify(segment) : segment;
  const below = printChildren(node, isShown);
  if (suffix !== undefined) return `${name}${suffix}${below && `[${below}]`}`;
  return children.size === 1 ? `${name}/${below}` : `${name}(${below})`;
}
