terraform {
  required_version = ">= 1.6"
  required_providers {
    # IAM takes changes only in the tenancy's home region, which oci.home is for.
    oci = { source = "oracle/oci", version = ">= 8.3", configuration_aliases = [oci.home] }
  }
}

variable "tenancy_id" {
  type = string

  validation {
    condition     = startswith(var.tenancy_id, "ocid1.tenancy.")
    error_message = "A tenancy's OCID begins with ocid1.tenancy."
  }
}

variable "compartment_id" {
  description = "The compartment to watch, with all below it. unsnag's own resources go there too."
  type        = string

  validation {
    condition     = can(regex("^ocid1[.](compartment|tenancy)[.]", var.compartment_id))
    error_message = "Give the OCID of a compartment or of the tenancy, and not its name."
  }
}

variable "network_compartment_ids" {
  description = "Compartments outside that one which hold its VCNs. With ask or fix, unsnag may detach resources from them."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for id in var.network_compartment_ids : can(regex("^ocid1[.](compartment|tenancy)[.]", id))])
    error_message = "Give the compartments' OCIDs, and not their names."
  }
}

variable "region" {
  description = "The default provider's region."
  type        = string

  validation {
    condition     = can(regex("^[a-z]+(-[a-z]+)+-[0-9]+$", var.region))
    error_message = "Give the region's identifier, such as us-ashburn-1."
  }
}

variable "mode" {
  description = "The most that unsnag does, and that its policy allows. With report, it has no right to change a resource."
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
  description = "Sends events to a topic for the AWS stack. The group holds the user whose API key the Lambda has."
  type        = object({ group_id = string })
  default     = null

  validation {
    condition     = startswith(try(var.lambda.group_id, "ocid1.group."), "ocid1.group.")
    error_message = "A group's OCID begins with ocid1.group."
  }
}

variable "functions" {
  description = "Hosts unsnag on OCI Functions."
  type = object({
    image              = string                     # in this region's registry
    config             = optional(string)           # unsnag.toml's text; by default, this compartment and region
    subnet_ids         = optional(list(string), []) # in a VCN that unsnag does not clean; by default, its own
    secret_id          = optional(string)           # chat's variables, as a JSON object
    emails             = optional(set(string), [])  # who is subscribed to its messages
    operator_group_ids = optional(set(string), [])  # who may invoke it
  })
  default = null

  validation {
    condition     = var.functions == null || can(regex("^([^/]+[.])?ocir[.][^/]+/[^/]+/.+:[^/]+$", var.functions.image))
    error_message = "Functions runs only images in OCI's registry, written like ocir.us-ashburn-1.oci.oraclecloud.com/NAMESPACE/unsnag:TAG."
  }

  validation {
    condition     = try(var.functions.secret_id, null) == null || can(regex("^ocid1[.]vaultsecret[.]", var.functions.secret_id))
    error_message = "secret_id is a secret's OCID, which begins with ocid1.vaultsecret."
  }

  validation {
    condition     = alltrue([for id in try(var.functions.operator_group_ids, []) : startswith(id, "ocid1.group.")])
    error_message = "A group's OCID begins with ocid1.group."
  }

  validation {
    condition     = alltrue([for address in try(var.functions.emails, []) : can(regex("^[^@ ]+@[^@ ]+$", address))])
    error_message = "Each of emails is one address."
  }
}

variable "name" {
  description = "Names unsnag's own resources. Two deployments in one region need different names."
  type        = string
  default     = "unsnag"

  validation {
    condition     = can(regex("^[A-Za-z][A-Za-z0-9_-]{0,59}$", var.name))
    error_message = "The name has up to 60 letters, digits, hyphens and underscores, and begins with a letter."
  }
}
