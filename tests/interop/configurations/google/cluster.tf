variable "network" {
  description = "The outputs of network.tf."
  type        = any
}

resource "google_container_cluster" "shop" {
  name                = "shop"
  location            = "us-central1-a"
  network             = var.network.network
  subnetwork          = var.network.subnetwork
  initial_node_count  = 2
  deletion_protection = false
}

output "cluster" {
  value = google_container_cluster.shop.id
}
