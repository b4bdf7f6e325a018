package cpu

func bestSIMD() simd { return portable }
