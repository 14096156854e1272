<PAMDataset>
  <SRS>LOCAL_CS[&quot;Site grid&quot;,UNIT[&quot;metre&quot;,1]]</SRS>
  <GeoTransform>10.0, 0.5, 0.0, 21.0, 0.0, -0.5</GeoTransform>
</PAMDataset>
