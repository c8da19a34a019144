// pto-fuzz: {"property": "python-round-trip", "options": {}}
%0 = arith.constant 0x80 : f8E4M3FNUZ
%1 = arith.constant 0x80 : f8E5M2FNUZ
%2 = arith.constant 0x80 : f8E4M3B11FNUZ
