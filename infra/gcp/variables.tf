terraform {
  required_version = ">= 1.6"
  required_providers {
    google = { source = "hashicorp/google", version = ">= 7.0" }
  }
}

variable "project" {
  description = "The project to watch. unsnag's own resources go there too."
  type        = string

  validation {
    condition     = can(regex("^([a-z][a-z0-9.-]*:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$", var.project))
    error_message = "Give the project's id, and not its name or number."
  }
}

variable "service_projects" {
  description = "Further projects to watch, such as those that use its Shared VPC."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for id in var.service_projects : can(regex("^([a-z][a-z0-9.-]*:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$", id))])
    error_message = "Give the projects' ids, and not their names or numbers."
  }
}

variable "organization" {
  description = "Watches each project of the organisation, or those below a folder, in place of project and service_projects."
  type        = object({ id = string, folder_id = optional(string) })
  default     = null

  validation {
    condition     = alltrue([for id in try(compact([var.organization.id, var.organization.folder_id]), []) : can(regex("^[0-9]+$", id))])
    error_message = "Give the numbers alone, without organizations/ or folders/."
  }
}

variable "mode" {
  description = "The most that unsnag does, and that its role allows. With report, it has no right to change a resource."
  type        = string
  default     = "report"

  validation {
    condition     = contains(["report", "ask", "fix"], var.mode)
    error_message = "The mode is report, ask or fix."
  }
}

variable "lambda" {
  description = "Forwards events to the AWS stack, and lets its role sign in without a key. From the stack's outputs."
  type        = object({ ingress_url = string, audience = string, account_id = string, role_name = string })
  default     = null

  validation {
    condition     = var.lambda == null || can(regex("^https://", var.lambda.ingress_url))
    error_message = "ingress_url is the stack's output IngressUrl, which begins with https://."
  }

  validation {
    condition     = var.lambda == null || can(regex("^[0-9]{12}$", var.lambda.account_id))
    error_message = "account_id has twelve digits. Quote it, or it loses a leading zero."
  }

  validation {
    condition     = var.lambda == null || can(regex("^[\\w+=,.@-]{1,64}$", var.lambda.role_name))
    error_message = "role_name is the stack's output RemediateRoleName, and not an ARN."
  }
}

variable "cloud_run" {
  description = "Hosts unsnag on Cloud Run."
  type = object({
    region     = string
    image      = optional(string)          # by default, the release's
    config     = optional(string)          # unsnag.toml's text; by default, these projects
    secret     = optional(string)          # projects/P/secrets/NAME: chat's variables as a JSON object; by default, its own
    buttons    = optional(string)          # the same, holding only Slack's signing secret
    operators  = optional(set(string), []) # who may invoke it: user:, group: or serviceAccount:, and an address
    subnetwork = optional(string)          # reaches private clusters, and must not be one that unsnag cleans
  })
  default = null

  validation {
    condition     = alltrue([for member in try(var.cloud_run.operators, []) : can(regex("^(user|group|serviceAccount):[^@,* ]+@[^@,* ]+$", member))])
    error_message = "An operator is user:ADDRESS, group:ADDRESS or serviceAccount:ADDRESS."
  }

  validation {
    condition     = alltrue([for id in try(compact([var.cloud_run.secret, var.cloud_run.buttons]), []) : can(regex("^projects/[^/]+/secrets/[^/]+$", id))])
    error_message = "A secret is written projects/PROJECT/secrets/NAME."
  }

  validation {
    condition     = try(length(base64encode(var.cloud_run.config)), 0) <= 32768 / 3 * 4
    error_message = "Cloud Run takes 32 KiB in a variable, and config has more."
  }
}

variable "name" {
  description = "Names unsnag's own resources."
  type        = string
  default     = "unsnag"

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{4,20}[a-z0-9]$", var.name))
    error_message = "The name has 6 to 22 lower-case letters, digits and hyphens, since service accounts are named after it."
  }
}
