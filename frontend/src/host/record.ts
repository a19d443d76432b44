// Keeps the notebook's record of the last model current. The kernel updates that output too, but JupyterLab forgets
// which output an update is for when its page is reloaded.

interface Output {
  data: Record<string, unknown>;
  metadata: { lmwidgets?: string };
}

interface Outputs {
  length: number;
  get(at: number): Output;
  set(at: number, output: Output & { output_type: string }): void;
}

export interface RecordModel {
  get(name: "_record"): Output | null;
  on(event: "change:_record", listener: () => void): void;
  /** Only JupyterLab and Notebook have the document here. */
  widget_manager?: { context?: { model?: { cells?: Iterable<{ outputs?: Outputs }> } } };
}

export function keepRecord(model: RecordModel): void {
  function write(): void {
    const record = model.get("_record");
    if (!record) return;
    for (const { outputs } of model.widget_manager?.context?.model?.cells ?? []) {
      for (let at = 0; outputs && at < outputs.length; at++) {
        const { data, metadata } = outputs.get(at);
        if (metadata.lmwidgets === record.metadata.lmwidgets && data["text/html"] !== record.data["text/html"]) {
          outputs.set(at, { output_type: "display_data", ...record });
        }
      }
    }
  }
  model.on("change:_record", write);
  write();
}
