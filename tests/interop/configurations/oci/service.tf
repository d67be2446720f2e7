variable "delete_service" {
  description = "The command that deletes the Service."
  type        = string
}

# Stands for a kubernetes_service or a helm_release: it is destroyed just before the subnet.
resource "terraform_data" "service" {
  input      = var.delete_service
  depends_on = [oci_core_subnet.lb]

  provisioner "local-exec" {
    when    = destroy
    command = self.input
  }
}
