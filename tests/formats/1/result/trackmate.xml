<?xml version="1.0" encoding="UTF-8"?>
<TrackMate version="7.11.1">
<Log>Written by celltrail.</Log>
<Model spatialunits="micron" timeunits="sec">
<FeatureDeclarations>
<SpotFeatures>
<Feature feature="QUALITY" name="Quality" shortname="Quality" dimension="QUALITY" isint="false"/>
<Feature feature="POSITION_X" name="Position x" shortname="Position x" dimension="POSITION" isint="false"/>
<Feature feature="POSITION_Y" name="Position y" shortname="Position y" dimension="POSITION" isint="false"/>
<Feature feature="POSITION_Z" name="Position z" shortname="Position z" dimension="POSITION" isint="false"/>
<Feature feature="POSITION_T" name="Position t" shortname="Position t" dimension="TIME" isint="false"/>
<Feature feature="FRAME" name="Frame" shortname="Frame" dimension="NONE" isint="true"/>
<Feature feature="RADIUS" name="Radius" shortname="Radius" dimension="LENGTH" isint="false"/>
<Feature feature="VISIBILITY" name="Visibility" shortname="Visibility" dimension="NONE" isint="true"/>
<Feature feature="AREA" name="Area" shortname="Area" dimension="AREA" isint="false"/>
<Feature feature="CELLTRAIL_TRACK" name="Celltrail track" shortname="Celltrail track" dimension="NONE" isint="true"/>
</SpotFeatures>
<EdgeFeatures>
<Feature feature="SPOT_SOURCE_ID" name="Spot source id" shortname="Spot source id" dimension="NONE" isint="true"/>
<Feature feature="SPOT_TARGET_ID" name="Spot target id" shortname="Spot target id" dimension="NONE" isint="true"/>
<Feature feature="LINK_CONFIDENCE" name="Link confidence" shortname="Link confidence" dimension="QUALITY" isint="false"/>
</EdgeFeatures>
<TrackFeatures>
<Feature feature="TRACK_INDEX" name="Track index" shortname="Track index" dimension="NONE" isint="true"/>
<Feature feature="TRACK_ID" name="Track id" shortname="Track id" dimension="NONE" isint="true"/>
</TrackFeatures>
</FeatureDeclarations>
<AllSpots nspots="20">
<SpotsInFrame frame="0">
<Spot ID="0" name="track 1" QUALITY="0.955" POSITION_X="24.88855" POSITION_Y="16.39608" POSITION_Z="0.0" POSITION_T="0" FRAME="0" RADIUS="7.2691" VISIBILITY="1" AREA="166" CELLTRAIL_TRACK="1" ROI_N_POINTS="16">-6.889 -5.896 -6.889 0.1039 -5.889 2.104 -3.389 4.104 -1.889 6.104 -0.8886 6.104 0.1114 7.104 1.611 7.604 5.111 7.104 6.611 5.604 7.111 4.104 7.111 0.1039 6.111 -1.896 1.111 -6.396 -1.889 -7.396 -4.889 -7.396</Spot>
<Spot ID="1" name="track 2" QUALITY="0.958" POSITION_X="12.8941" POSITION_Y="27.97721" POSITION_Z="0.0" POSITION_T="0" FRAME="0" RADIUS="5.4482" VISIBILITY="1" AREA="93.25" CELLTRAIL_TRACK="2" ROI_N_POINTS="9">-5.894 -1.977 -5.394 3.523 6.606 3.523 6.606 0.5228 5.606 -1.477 3.606 -2.977 2.606 -2.977 -0.3941 -4.477 -3.894 -4.477</Spot>
<Spot ID="2" name="track 3" QUALITY="0.916" POSITION_X="36.68952" POSITION_Y="29.89919" POSITION_Z="0.0" POSITION_T="0" FRAME="0" RADIUS="3.1413" VISIBILITY="1" AREA="31" CELLTRAIL_TRACK="3" ROI_N_POINTS="6">-4.19 0.6008 -4.19 1.601 4.81 1.601 2.81 -1.399 0.3105 -2.399 -2.19 -1.899</Spot>
</SpotsInFrame>
<SpotsInFrame frame="1">
<Spot ID="3" name="track 1" QUALITY="0.960" POSITION_X="26.32714" POSITION_Y="16.32472" POSITION_Z="0.0" POSITION_T="600" FRAME="1" RADIUS="7.0184" VISIBILITY="1" AREA="154.75" CELLTRAIL_TRACK="1" ROI_N_POINTS="14">-5.827 -6.825 -6.827 -3.825 -6.827 0.1753 -6.327 1.675 -3.327 3.675 -1.827 5.675 0.6729 7.175 3.173 7.175 5.673 6.175 7.173 3.675 7.173 0.6753 5.673 -2.325 0.1729 -6.325 -3.327 -7.325</Spot>
<Spot ID="4" name="track 2" QUALITY="0.961" POSITION_X="12.99869" POSITION_Y="28.07087" POSITION_Z="0.0" POSITION_T="600" FRAME="1" RADIUS="5.5063" VISIBILITY="1" AREA="95.25" CELLTRAIL_TRACK="2" ROI_N_POINTS="9">-6.499 -1.071 -5.499 3.429 7.001 3.429 7.001 0.4291 6.001 -1.071 1.501 -4.071 0.001312 -4.071 -0.4987 -4.571 -3.999 -4.071</Spot>
<Spot ID="5" name="track 3" QUALITY="0.915" POSITION_X="37.61299" POSITION_Y="29.34181" POSITION_Z="0.0" POSITION_T="600" FRAME="1" RADIUS="3.753" VISIBILITY="1" AREA="44.25" CELLTRAIL_TRACK="3" ROI_N_POINTS="7">-5.113 2.158 4.387 2.158 4.387 -0.8418 3.387 -1.842 0.887 -2.842 -2.113 -2.842 -4.113 -0.3418</Spot>
</SpotsInFrame>
<SpotsInFrame frame="2">
<Spot ID="6" name="track 1" QUALITY="0.953" POSITION_X="27.41235" POSITION_Y="15.29582" POSITION_Z="0.0" POSITION_T="1200" FRAME="2" RADIUS="6.3204" VISIBILITY="1" AREA="125.5" CELLTRAIL_TRACK="1" ROI_N_POINTS="12">-6.412 -4.796 -6.412 0.7042 -3.912 3.704 -2.912 3.704 1.088 5.704 5.088 5.704 6.088 4.704 6.588 -0.2958 6.088 -1.796 4.588 -3.296 -2.412 -5.796 -4.412 -5.796</Spot>
<Spot ID="7" name="track 2" QUALITY="0.957" POSITION_X="13.7049" POSITION_Y="28.0116" POSITION_Z="0.0" POSITION_T="1200" FRAME="2" RADIUS="5.5566" VISIBILITY="1" AREA="97" CELLTRAIL_TRACK="2" ROI_N_POINTS="10">-6.205 -1.512 -5.705 3.488 6.795 3.488 7.295 2.988 7.295 1.488 6.295 -0.0116 6.295 -1.012 4.295 -2.512 -0.2049 -4.512 -4.205 -4.512</Spot>
<Spot ID="8" name="track 3" QUALITY="0.916" POSITION_X="37.88535" POSITION_Y="29.57643" POSITION_Z="0.0" POSITION_T="1200" FRAME="2" RADIUS="3.5346" VISIBILITY="1" AREA="39.25" CELLTRAIL_TRACK="3" ROI_N_POINTS="8">-4.385 -0.07643 -4.385 1.924 4.615 1.924 4.115 -0.5764 2.615 -2.076 1.115 -2.576 -1.385 -2.576 -3.385 -1.576</Spot>
</SpotsInFrame>
<SpotsInFrame frame="3">
<Spot ID="9" name="track 1" QUALITY="0.948" POSITION_X="28.0419" POSITION_Y="15.50279" POSITION_Z="0.0" POSITION_T="1800" FRAME="3" RADIUS="5.3375" VISIBILITY="1" AREA="89.5" CELLTRAIL_TRACK="1" ROI_N_POINTS="10">-2.542 -6.003 -4.542 -3.003 -4.542 0.4972 -3.542 2.497 -0.5419 5.997 1.958 5.997 4.458 3.497 4.958 0.4972 0.9581 -5.503 -0.0419 -6.003</Spot>
<Spot ID="10" name="track 2" QUALITY="0.960" POSITION_X="13.83163" POSITION_Y="27.87372" POSITION_Z="0.0" POSITION_T="1800" FRAME="3" RADIUS="5.5852" VISIBILITY="1" AREA="98" CELLTRAIL_TRACK="2" ROI_N_POINTS="10">-5.832 -2.874 -6.332 -0.3737 -5.832 0.1263 -5.332 3.626 6.668 3.626 7.668 2.126 6.168 -0.3737 3.668 -2.874 -1.332 -4.874 -3.332 -4.874</Spot>
<Spot ID="11" name="track 3" QUALITY="0.880" POSITION_X="38.42333" POSITION_Y="29.77" POSITION_Z="0.0" POSITION_T="1800" FRAME="3" RADIUS="3.4549" VISIBILITY="1" AREA="37.5" CELLTRAIL_TRACK="3" ROI_N_POINTS="11">-4.923 0.73 -4.923 1.73 5.077 1.73 4.077 0.73 4.577 -0.27 3.577 -1.77 3.077 -1.27 2.577 -2.27 -1.423 -2.27 -2.423 -1.27 -2.923 -1.77</Spot>
</SpotsInFrame>
<SpotsInFrame frame="4">
<Spot ID="12" name="track 4" QUALITY="0.913" POSITION_X="34.65207" POSITION_Y="14.66359" POSITION_Z="0.0" POSITION_T="2400" FRAME="4" RADIUS="4.1555" VISIBILITY="1" AREA="54.25" CELLTRAIL_TRACK="4" ROI_N_POINTS="14">-1.652 -5.164 -2.652 -4.164 -3.652 -1.164 -3.152 -0.6636 -3.152 1.336 -1.152 3.836 1.848 5.336 0.8479 4.836 2.848 3.836 3.848 2.336 3.848 0.8364 2.348 -0.6636 1.848 -3.164 -0.6521 -5.164</Spot>
<Spot ID="13" name="track 5" QUALITY="0.947" POSITION_X="21.87798" POSITION_Y="13.875" POSITION_Z="0.0" POSITION_T="2400" FRAME="4" RADIUS="3.6564" VISIBILITY="1" AREA="42" CELLTRAIL_TRACK="5" ROI_N_POINTS="10">-2.378 -3.875 -2.878 -3.375 -2.878 0.625 -1.878 2.625 -0.878 3.625 2.122 3.625 3.122 2.625 3.122 -0.375 2.622 -1.375 0.622 -3.375</Spot>
<Spot ID="14" name="track 2" QUALITY="0.964" POSITION_X="14.36" POSITION_Y="28.33" POSITION_Z="0.0" POSITION_T="2400" FRAME="4" RADIUS="4.886" VISIBILITY="1" AREA="75" CELLTRAIL_TRACK="2" ROI_N_POINTS="8">-4.36 -2.83 -5.36 -0.33 -4.86 3.17 5.64 3.17 6.14 1.17 3.64 -2.33 -0.86 -4.33 -2.86 -4.33</Spot>
<Spot ID="15" name="track 6" QUALITY="0.912" POSITION_X="38.53448" POSITION_Y="30.0431" POSITION_Z="0.0" POSITION_T="2400" FRAME="4" RADIUS="3.0383" VISIBILITY="1" AREA="29" CELLTRAIL_TRACK="6" ROI_N_POINTS="9">-4.534 1.457 4.466 1.457 3.966 0.9569 3.966 -0.5431 1.466 -2.043 0.9655 -1.543 0.4655 -2.043 -2.534 -1.543 -4.034 -0.0431</Spot>
</SpotsInFrame>
<SpotsInFrame frame="5">
<Spot ID="16" name="track 5" QUALITY="0.955" POSITION_X="23.01805" POSITION_Y="12.02888" POSITION_Z="0.0" POSITION_T="3000" FRAME="5" RADIUS="4.695" VISIBILITY="1" AREA="69.25" CELLTRAIL_TRACK="5" ROI_N_POINTS="12">-1.518 -5.529 -2.518 -5.029 -3.518 -3.529 -3.518 0.9711 -2.518 3.471 -0.5181 5.471 1.482 5.471 3.482 3.471 3.482 1.471 3.982 0.9711 2.982 -3.029 -0.01805 -5.529</Spot>
<Spot ID="17" name="track 4" QUALITY="0.951" POSITION_X="36.26541" POSITION_Y="12.82705" POSITION_Z="0.0" POSITION_T="3000" FRAME="5" RADIUS="4.8204" VISIBILITY="1" AREA="73" CELLTRAIL_TRACK="4" ROI_N_POINTS="12">-1.265 -5.827 -2.765 -5.327 -3.265 -4.327 -3.765 0.6729 -2.765 2.173 -2.765 3.173 -0.2654 5.673 1.235 5.673 3.735 3.673 4.235 1.173 1.735 -4.327 0.7346 -5.327</Spot>
<Spot ID="18" name="track 7" QUALITY="0.956" POSITION_X="14.24619" POSITION_Y="29.04569" POSITION_Z="0.0" POSITION_T="3000" FRAME="5" RADIUS="3.9594" VISIBILITY="1" AREA="49.25" CELLTRAIL_TRACK="7" ROI_N_POINTS="9">-4.746 2.454 4.754 2.454 4.754 0.4543 2.754 -2.046 -0.2462 -3.546 -1.746 -3.546 -2.746 -3.046 -3.746 -1.546 -4.246 1.954</Spot>
<Spot ID="19" name="track 6" QUALITY="0.876" POSITION_X="39.84848" POSITION_Y="29.60606" POSITION_Z="0.0" POSITION_T="3000" FRAME="5" RADIUS="3.241" VISIBILITY="1" AREA="33" CELLTRAIL_TRACK="6" ROI_N_POINTS="6">3.652 -0.6061 1.152 -2.606 -2.348 -2.106 -3.848 0.3939 -3.848 1.894 3.652 1.894</Spot>
</SpotsInFrame>
</AllSpots>
<AllTracks>
<Track name="family 1" TRACK_ID="1" TRACK_INDEX="0">
<Edge SPOT_SOURCE_ID="0" SPOT_TARGET_ID="3" LINK_CONFIDENCE="0.953"/>
<Edge SPOT_SOURCE_ID="3" SPOT_TARGET_ID="6" LINK_CONFIDENCE="0.939"/>
<Edge SPOT_SOURCE_ID="6" SPOT_TARGET_ID="9" LINK_CONFIDENCE="0.908"/>
<Edge SPOT_SOURCE_ID="9" SPOT_TARGET_ID="12" LINK_CONFIDENCE="1.000"/>
<Edge SPOT_SOURCE_ID="9" SPOT_TARGET_ID="13" LINK_CONFIDENCE="1.000"/>
<Edge SPOT_SOURCE_ID="13" SPOT_TARGET_ID="16" LINK_CONFIDENCE="0.871"/>
<Edge SPOT_SOURCE_ID="12" SPOT_TARGET_ID="17" LINK_CONFIDENCE="0.879"/>
</Track>
<Track name="family 2" TRACK_ID="2" TRACK_INDEX="1">
<Edge SPOT_SOURCE_ID="1" SPOT_TARGET_ID="4" LINK_CONFIDENCE="0.959"/>
<Edge SPOT_SOURCE_ID="4" SPOT_TARGET_ID="7" LINK_CONFIDENCE="1.000"/>
<Edge SPOT_SOURCE_ID="7" SPOT_TARGET_ID="10" LINK_CONFIDENCE="0.957"/>
<Edge SPOT_SOURCE_ID="10" SPOT_TARGET_ID="14" LINK_CONFIDENCE="0.943"/>
</Track>
<Track name="family 3" TRACK_ID="3" TRACK_INDEX="2">
<Edge SPOT_SOURCE_ID="2" SPOT_TARGET_ID="5" LINK_CONFIDENCE="0.835"/>
<Edge SPOT_SOURCE_ID="5" SPOT_TARGET_ID="8" LINK_CONFIDENCE="0.867"/>
<Edge SPOT_SOURCE_ID="8" SPOT_TARGET_ID="11" LINK_CONFIDENCE="0.836"/>
</Track>
<Track name="family 6" TRACK_ID="6" TRACK_INDEX="3">
<Edge SPOT_SOURCE_ID="15" SPOT_TARGET_ID="19" LINK_CONFIDENCE="0.819"/>
</Track>
</AllTracks>
<FilteredTracks>
<TrackID TRACK_ID="1"/>
<TrackID TRACK_ID="2"/>
<TrackID TRACK_ID="3"/>
<TrackID TRACK_ID="6"/>
</FilteredTracks>
</Model>
<Settings>
<ImageData filename="movie.tif" folder="./" width="96" height="64" nslices="1" nframes="6" pixelwidth="0.5" pixelheight="0.5" voxeldepth="1.0" timeinterval="600.0"/>
<BasicSettings xstart="0" xend="95" ystart="0" yend="63" zstart="0" zend="0" tstart="0" tend="5"/>
<InitialSpotFilter feature="QUALITY" value="0.0" isabove="true"/>
<SpotFilterCollection/>
<TrackFilterCollection/>
</Settings>
<GUIState state="ConfigureViews"/>
</TrackMate>
