// Arguments for each tool that reads, on the incidents in `tests/recordings`.

/** @type {Record<string, Record<string, unknown>[]>} */
export const READS = {
  get_pipeline_config: [{ name: "db-migrate" }],
  get_pipeline_status: [{ name: "shop-build" }, { name: "nightly-report" }],
};
