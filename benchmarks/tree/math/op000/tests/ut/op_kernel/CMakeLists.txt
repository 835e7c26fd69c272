AddOpTestCase(op000 "ascend910b" "-DDTYPE_X=float" "")
