// Leaves out of a saved page the controls that lead nowhere on any of its screens.
// One that works on some screens stays on all, so that nothing moves, and says when it has run out.
import type { Action, Button, Cell, Figures, Node, Select } from "../nodes";
import { keyOf } from "./link";

const words = (text: string, style = ""): Node => ({ type: "text", text, style });

export class Pruner {
  private actions: Set<string>;
  private names: Set<unknown>;

  /** `actions` are those that lead somewhere. */
  constructor(actions: Action[]) {
    this.actions = new Set(actions.map(keyOf));
    this.names = new Set(actions.map(([name]) => name));
  }

  leads(action: Action): boolean {
    return this.actions.has(keyOf(action));
  }

  prune(node: Node | null): Node | null {
    switch (node?.type) {
      case "box": {
        const children = this.all(node.children);
        const [first, ...others] = node.children;
        const isBareTitle = node.style === "wrap" && first?.type === "text" && others.length && children.length === 1;
        if (isBareTitle) return null;
        return children.length || !node.children.length ? { ...node, children } : null;
      }
      case "disclosure":
        return { ...node, children: this.all(node.children) };
      case "card":
        return { ...node, children: this.all(node.children), controls: this.all(node.controls) };
      case "table":
        return { ...node, rows: node.rows.map((row) => ({ ...row, cells: row.cells.map((cell) => this.cell(cell)) })) };
      case "figures":
        return this.figures(node);
      case "button":
        return this.works(node) ? node : null;
      case "select":
      case "switch":
        return this.menu(node);
      case "checkbox":
        if (this.leads([...node.action, true]) || this.leads([...node.action, false])) return node;
        // A term's line still tells what it would do to the model.
        return node.action[0] === "set" && !node.checked
          ? null
          : words(`${node.checked ? "✓ " : ""}${node.text}`, "grow");
      default:
        return node;
    }
  }

  private all(nodes: Node[]): Node[] {
    return nodes.flatMap((node) => this.prune(node) ?? []);
  }

  /** A button that is off has no action worth asking about, so it goes by its kind. */
  private works({ action, off }: Button): boolean {
    return off ? this.names.has(action[0]) : this.leads(action);
  }

  /** A link in a table is also the name of its row. */
  private cell(cell: Cell): Cell {
    if (typeof cell === "string") return cell;
    return this.prune(cell) ?? (cell.type === "button" && cell.style === "link" ? cell.text : "");
  }

  private menu(node: Select): Node | null {
    const options = node.options.filter(([value]) => value === node.value || this.leads([...node.action, value]));
    if (options.length > 1) return { ...node, options };
    // The value stays where it says something about what is shown.
    return options.length && node.value ? words(`${node.text} ${options[0][1]}`.trim(), "muted settled") : null;
  }

  private figures(node: Figures): Figures {
    return {
      ...node,
      tools: node.tools?.filter((tool) => this.works(tool)),
      legend: node.legend.map((entry) =>
        entry.action && !this.leads(entry.action) ? { text: entry.text, color: entry.color } : entry,
      ),
      figures: node.figures.map((figure) =>
        figure.button && !this.works(figure.button) ? { ...figure, button: undefined } : figure,
      ),
    };
  }
}
