// Arguments for each tool that reads, on the incidents in `tests/recordings`.

/** @param {string[]} names */
const each = (...names) => names.map((name) => ({ name }));

const repository = "acme/shop";
const job = "shop-build/4/test/1/unit";

/** @type {Record<string, Record<string, unknown>[]>} */
export const READS = {
  whoami: [{}],
  list_pipelines: [{}, { group: "ops" }],
  list_agents: [{}],
  list_templates: [{}],
  list_environments: [{}],
  check_config_change: [{ repository: "acme/docs", branch: "main" }],
  find_pipelines: [{ upstream: "shop-build" }, { environment: "production" }],
  get_template: [{ name: "service" }],
  get_pipeline_status: each("shop-build", "nightly-report"),
  get_pipeline_history: each("shop-e2e", "nightly-report", "never-run"),
  get_pipeline_instance: each("shop-build", "shop-prod", "soak", "ios-build"),
  get_pipeline_config: each("db-migrate", "docs-site"),
  get_job_console_log: [{ pipeline: job }, { pipeline: job, search: "failed" }, { pipeline: "noisy-log" }],
  get_artifact: [{ pipeline: job }, { pipeline: job, path: "reports/unit.xml" }],

  get_overview: [{}],
  diagnose_pipeline: each("shop-build", "invoices", "shop-e2e", "soak", "noisy-log"),
  explain_blocked: each("ios-build", "windows-installer", "db-migrate", "shop-prod", "legacy-import"),
  wait_for_run: each("shop-build", "shop-prod"),
  compare_runs: [{ name: "shop-prod" }, { name: "shop-build", from: 3, to: 2 }],
  get_trends: each("shop-e2e"),
  list_deployments: [{ name: "shop-prod" }, { environment: "staging" }],
  trace_change: [{ repository, number: 1 }, { repository, number: 3 }],

  forgejo_whoami: [{}],
  forgejo_repo_list: [{}],
  forgejo_repo_search: [{ query: "shop" }],
  forgejo_repo_view: [{ repository }],
  forgejo_repo_branches: [{ repository }],
  forgejo_repo_tags: [{ repository }],
  forgejo_repo_releases: [{ repository }],
  forgejo_repo_commits: [{ repository }],
  forgejo_repo_contents: [{ repository, path: "README.md" }],
  forgejo_commit_diff: [{ repository, ref: "feature/login" }],
  forgejo_commit_status: [{ repository, ref: "v1.0.0" }],
  forgejo_compare: [{ repository, base: "8c9d47c", head: "d49cda3" }],
  forgejo_pr_list: [{ repository, state: "all" }],
  forgejo_pr_view: [3, 4].map((number) => ({ repository, number })),
  forgejo_pr_diff: [{ repository, number: 3 }],
  forgejo_pr_reviews: [{ repository, number: 3 }],
  forgejo_issue_list: [{ repository, labels: ["bug"] }],
  forgejo_issue_view: [{ repository, number: 2 }],
  forgejo_issue_comments: [{ repository, number: 2 }],
  forgejo_org_list: [{}],
  forgejo_org_view: [{ org: "acme" }],
  forgejo_org_teams: [{ org: "acme" }],
  forgejo_team_view: [{ team_id: 3 }],
  forgejo_team_members: [{ team_id: 3 }],
  forgejo_team_repos: [{ team_id: 3, limit: 2 }],
};
