# unsnag on OCI Functions. This file is yours to edit: see docs/deploy.md. To upgrade, change the release in `source`,
# and the image.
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
  description = "The compartment to watch, with all below it."
  type        = string
}

variable "region" {
  type = string
}

variable "image" {
  description = "The release's image, copied to this region's registry."
  type        = string
}

variable "email" {
  description = "Where alerts go."
  type        = string
}

variable "mode" {
  type    = string
  default = "report"
}

provider "oci" {
  region = var.region
}

data "oci_identity_region_subscriptions" "this" {
  tenancy_id = var.tenancy_id
}

provider "oci" {
  alias  = "home"
  region = one([for it in data.oci_identity_region_subscriptions.this.region_subscriptions : it.region_name if it.is_home_region])
}

module "unsnag" {
  source    = "../../oci"
  providers = { oci = oci, oci.home = oci.home }

  tenancy_id     = var.tenancy_id
  compartment_id = var.compartment_id
  region         = var.region
  mode           = var.mode

  functions = {
    image  = var.image
    emails = [var.email]
    config = fileexists("${path.module}/unsnag.toml") ? file("${path.module}/unsnag.toml") : null
  }
}

output "function_id" {
  value = module.unsnag.function_id
}

output "state" {
  value = module.unsnag.state
}

output "config" {
  value = module.unsnag.config
}
