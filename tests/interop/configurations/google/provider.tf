terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

# Endpoints come from the simulator's environment. It always accepts this token.
provider "google" {
  project      = "sim-project"
  region       = "us-central1"
  access_token = "ya29.EXAMPLE-SECRET-fixed"
}
