terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

# The endpoint, the region and the keys come from the simulator's environment.
provider "aws" {
  skip_metadata_api_check = true
}
