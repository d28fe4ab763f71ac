# Where no reference is given, another frame than the first is taken for the superposition.
LC_ALL=C sed -i 's|(t,t.getFirstFrameAsPointList())|(t,t.getFrameAsPointList(t.getNumberOfFrames()*3/7))|
  s|using its first frame as|using one of its frames as|' jgromacs/analysis/Dynamics.java
