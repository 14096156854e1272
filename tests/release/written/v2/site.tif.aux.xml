<PAMDataset>
  <SRS>LOCAL_CS[&quot;Site grid&quot;,UNIT[&quot;metre&quot;,1]]</SRS>
</PAMDataset>
