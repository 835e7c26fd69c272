add_all_modules_sources(OPTYPE op000 ACLNNTYPE aclnn)
