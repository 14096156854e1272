<PAMDataset>
  <SRS>EPSG:32612</SRS>
  <GeoTransform>300200.0, 100.0, 0.0, 4099900.0, 0.0, -100.0</GeoTransform>
  <PAMRasterBand band="1"><NoDataValue>255</NoDataValue></PAMRasterBand>
</PAMDataset>
