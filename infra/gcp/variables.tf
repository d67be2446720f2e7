terraform {
  required_version = ">= 1.6"
  required_providers {
    google = { source = "hashicorp/google", version = ">= 7.0" }
  }
}

variable "project" {
  description = "The project to watch. unsnag's own resources go there too."
  type        = string
}

variable "service_projects" {
  description = "Further projects to watch, such as those that use its Shared VPC."
  type        = set(string)
  default     = []
}

variable "mode" {
  description = "The most that the role allows. With report, it grants no right to change a resource."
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
}

variable "cloud_run" {
  description = "Hosts unsnag on Cloud Run. A subnetwork reaches private clusters, and must not be one that unsnag cleans."
  type = object({
    image      = string
    region     = string
    config     = string
    secret     = optional(string)          # projects/P/secrets/NAME: chat's variables, as a JSON object
    buttons    = optional(string)          # the same, holding only Slack's signing secret
    operators  = optional(set(string), []) # IAM members who may invoke it, such as user:ADDRESS
    subnetwork = optional(string)
  })
  default = null
}

variable "name" {
  type    = string
  default = "unsnag"
}
