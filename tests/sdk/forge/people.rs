//! Users, the organisation and its team, and the server's own lists.

use forgeline_test_support::forge::{ADMIN, PASSWORD};

use super::{ORG, REPO, REVIEWER, Tour};

pub async fn seed(tour: &Tour, reviewer: &Tour) {
    expect! { tour;
        org_create() CreateOrgOption { "username": ORG, "visibility": "public" } => ORG;
        org_edit(org = ORG) EditOrgOption { "description": "Größe & <more>" } => "Größe & <more>";
        create_org_repo(org = ORG) CreateRepoOption {
            "name": REPO, "auto_init": true, "readme": "Default", "default_branch": "main"
        } => "tour/shop";
        repo.repo_edit() EditRepoOption { "description": "Sells things" } => "Sells things";
        org_create_label(org = ORG) CreateLabelOption { "name": "shared", "color": "#00aabb" } => "00aabb";
        admin_create_user() CreateUserOption {
            "username": "tour-guest", "email": "guest@example.com", "password": PASSWORD
        } => "guest@example.com";
    }
    let team = decode!(tour, org_create_team(org = ORG) CreateTeamOption {
        "name": "reviewers", "permission": "write", "units": ["repo.code", "repo.issues", "repo.pulls"]
    });
    send!(tour, org_add_team_member(id = team.id, username = REVIEWER));
    send!(
        tour,
        org_add_team_repository(id = team.id, org = ORG, repo = REPO)
    );
    send!(tour, repo.repo_add_collaborator(collaborator = "tour-guest") AddCollaboratorOption { "permission": "read" });
    send!(tour, repo.repo_add_topic(topic = "retail"));
    send!(reviewer, repo.user_current_put_star());
    send!(reviewer, user_current_put_follow(username = ADMIN));
    expect! { reviewer;
        repo.user_current_put_subscription() => "subscribed: Some(true)";
        user_add_email() CreateEmailOption { "emails": ["second@example.com"] } => "second@example.com";
    }
    expect! { tour;
        org_get_team(id = team.id) => "repo.pulls";
        org_list_team_members(id = team.id) => REVIEWER;
        org_list_team_member(id = team.id, username = REVIEWER) => REVIEWER;
        org_list_team_repos(id = team.id) => "tour/shop";
    }
}

pub async fn read(tour: &Tour, reviewer: &Tour) {
    expect! { tour;
        org_get(org = ORG) => "Größe";
        org_get_all() => "Größe";
        org_list_labels(org = ORG) => "shared";
        org_list_members(org = ORG) => REVIEWER;
        org_list_repos(org = ORG) => "tour/shop";
        org_list_teams(org = ORG) => "reviewers";
        org_list_activity_feeds(org = ORG) => "tour/shop";
        org_list_user_orgs(username = REVIEWER) => "Größe";
        org_get_user_permissions(username = ADMIN, org = ORG) => "is_owner: Some(true)";
        team_search(org = ORG, q = "review") => "reviewers";
        repo.repo_list_teams() => "reviewers";
        repo.repo_list_collaborators() => "tour-guest";
        repo.repo_get_repo_permissions(collaborator = "tour-guest") => "\"read\"";
        repo.repo_get_assignees() => REVIEWER;
        repo.repo_list_stargazers() => REVIEWER;
        repo.repo_list_subscribers() => REVIEWER;
        user_get(username = REVIEWER) => REVIEWER;
        user_search(q = "tour-rev") => REVIEWER;
        user_list_followers(username = ADMIN) => REVIEWER;
        user_list_following(username = REVIEWER) => ADMIN;
        user_list_starred(username = REVIEWER) => "tour/shop";
        user_get_heatmap_data(username = ADMIN) => "contributions: Some(";
        admin_search_users() => "tour-guest";
        admin_get_all_emails() => "second@example.com";
        admin_cron_list() => "update_mirrors";
    }
    expect! { reviewer;
        user_get_current() => REVIEWER;
        user_list_emails() => "second@example.com";
        user_list_teams() => "reviewers";
        user_current_list_repos() => "tour/shop";
        user_current_list_starred() => "tour/shop";
        org_list_current_user_orgs() => "Größe";
        get_user_settings() => "hide_email: Some(";
        get_version() => ".";
        get_general_api_settings() => "max_response_items: Some(50)";
        get_general_attachment_settings() => ".zip";
        get_general_repository_settings() => "mirrors_disabled: Some(false)";
        get_general_ui_settings() => "rocket";
        list_license_templates() => "Apache-2.0";
        list_gitignores_templates() => "Rust";
        get_label_template_info(name = "Default") => "bug";
    }
}
