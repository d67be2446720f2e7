# unsnag on Cloud Run. This file is yours to edit: see docs/deploy.md. To upgrade, change the release in `source`.
terraform {
  required_version = ">= 1.11"
  required_providers {
    google = { source = "hashicorp/google", version = ">= 7.0" }
  }
}

variable "project" {
  description = "The id of the project to watch."
  type        = string
}

variable "region" {
  description = "Where unsnag itself runs. It watches every region."
  type        = string
  default     = "us-central1"
}

variable "operator" {
  description = "Who may invoke it: user:ADDRESS or group:ADDRESS."
  type        = string
}

variable "slack_webhook" {
  description = "Where alerts go. Only the first apply reads it, and no state or plan holds it."
  type        = string
  default     = ""
  sensitive   = true
  ephemeral   = true

  validation {
    condition     = can(regex("^(https://\\S+)?$", var.slack_webhook))
    error_message = "The webhook is a URL that begins with https://."
  }
}

variable "mode" {
  type    = string
  default = "report"
}

module "unsnag" {
  source  = "../../gcp"
  project = var.project
  mode    = var.mode

  cloud_run = {
    region    = var.region
    operators = [var.operator]
    config    = fileexists("${path.module}/unsnag.toml") ? file("${path.module}/unsnag.toml") : null
  }
}

resource "google_secret_manager_secret_version" "slack" {
  secret                 = module.unsnag.secret
  secret_data_wo         = jsonencode({ UNSNAG_SLACK_WEBHOOK = var.slack_webhook })
  secret_data_wo_version = 1
}

output "url" {
  value = module.unsnag.url
}

output "state" {
  value = module.unsnag.state
}

output "secret" {
  value = module.unsnag.secret
}
