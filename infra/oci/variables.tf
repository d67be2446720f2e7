terraform {
  required_version = ">= 1.6"
  required_providers {
    oci = { source = "oracle/oci", version = ">= 8.3" }
  }
}

variable "tenancy_id" {
  type = string
}

variable "compartment_id" {
  description = "The compartment to watch, with all below it. unsnag's own resources go there too."
  type        = string
}

variable "region" {
  type = string
}

variable "mode" {
  description = "The most that the policy allows. With report, it grants no right to change a resource."
  type        = string
  default     = "report"

  validation {
    condition     = contains(["report", "ask", "fix"], var.mode)
    error_message = "The mode is report, ask or fix."
  }
}

variable "also_allow" {
  description = "Rights to change living resources, by the name of their rule. They need ask or fix."
  type        = set(string)
  default     = []

  validation {
    condition     = length(setsubtract(var.also_allow, ["finish_deletions", "detach_security_lists", "repoint_instance_pools"])) == 0
    error_message = "The names are finish_deletions, detach_security_lists and repoint_instance_pools."
  }
}

variable "lambda" {
  description = "Forwards events to the AWS stack. The group holds the user whose API key the Lambda has."
  type        = object({ ingress_url = string, password_secret_id = string, group_id = string })
  default     = null
}

variable "functions" {
  description = "Hosts unsnag on OCI Functions. The subnets must be in a VCN that unsnag does not clean."
  type        = object({ image = string, subnet_ids = list(string), config = string, secret_id = optional(string) })
  default     = null
}

variable "name" {
  type    = string
  default = "unsnag"
}
