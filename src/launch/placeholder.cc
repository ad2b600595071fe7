namespace riffle {}
