cudaseg_add_subfolders()
