terraform {
  required_providers {
    oci = { source = "oracle/oci" }
  }
}

# Credentials and endpoints come from the simulator's environment.
provider "oci" {
  region = "us-ashburn-1"
}

locals {
  compartment = "ocid1.compartment.oc1..sim"
}

resource "oci_core_vcn" "main" {
  compartment_id = local.compartment
  display_name   = "main"
  cidr_blocks    = ["10.0.0.0/16"]
}
