"""One small Java program for each milestone, on a tumbling, trembling peptide."""

import math
import os
import struct

import kit

PROGRAM = """
import java.util.*;
import jama.Matrix;
import jgromacs.analysis.*;
import jgromacs.data.*;
import jgromacs.io.IOData;

public class Probe extends jgromacs.ui.Application {
    static void emit(String name, double... values) {
        System.out.println("@ " + name + " " + Arrays.toString(values));
    }
    static void emit(String name, List<Double> values) { System.out.println("@ " + name + " " + values); }
    static void emit(String name, Matrix values) { emit(name, values.times(100).getRowPackedCopy()); }
    static Trajectory ensemble() throws Exception {
        Structure[] frames = new Structure[9];
        for (int i = 0; i < frames.length; i++) frames[i] = IOData.readStructureFromGRO(i + ".gro");
        return new Trajectory(frames);
    }
    void analyse() throws Exception { BODY }
    public void runCore() {
        try { analyse(); } catch (Exception error) { throw new RuntimeException(error); }
    }
    public static void main(String[] words) {
        if (words.length == 0) new Probe().runCore(); else new Probe().run(words);
    }
}
"""
DESCRIPTION = """<?xml version="1.0"?>
<application><meta><name>Probe</name><description>Converts</description><author>Nobody</author><version>1</version>
</meta><arguments>
<argument type="input" optional="false"><flag>s</flag><description>In</description><default>a.gro</default></argument>
<argument type="output" optional="true"><flag>o</flag><description>Out</description><default>b.pdb</default></argument>
</arguments></application>
"""
BACKBONE = ("N", "CA", "C", "O")


def peptide(draw):
    """Writes nine frames of six residues as GRO files, and returns their coordinates."""
    residues = [draw.choice(("GLY", "ALA", "SER", "VAL", "LYS")) for _ in range(6)]
    helix = [(0.2 * math.cos(0.6 * i), 0.2 * math.sin(0.6 * i), 0.05 * i) for i in range(24)]
    frames = []
    for number in range(9):
        turn = 0.5 * number + draw.uniform(0, 0.2)
        cos, sin = math.cos(turn), math.sin(turn)
        turned = [(x, cos * y - sin * z, sin * y + cos * z) for x, y, z in helix]
        frames.append([[round(3 + value + draw.normal(0, 0.02), 3) for value in point] for point in turned])
        rows = [
            f"{i // 4 + 1:5}{residues[i // 4]:5}{BACKBONE[i % 4]:>5}{i + 1:5}{x:8.3f}{y:8.3f}{z:8.3f}"
            for i, (x, y, z) in enumerate(frames[-1])
        ]
        kit.write(f"{number}.gro", "\n".join(["Peptide", "24", *rows, "6.0 6.0 6.0", ""]))
    return frames


def java(body, *arguments):
    kit.write("Probe.java", PROGRAM.replace("BODY", body))
    path, quick = "." + os.pathsep + os.environ.get("CLASSPATH", ""), ["-XX:TieredStopAtLevel=1", "-Xss4m"]
    kit.run(["javac", *("-J" + option for option in quick), "-proc:none", "-cp", path, "-d", ".", "Probe.java"])
    output = kit.run(["java", *quick, "-cp", path, "Probe", *arguments])
    lines = [line.split(" ", 2) for line in output.splitlines() if line.startswith("@ ")]
    assert lines, output[-300:]
    return {name: kit.sketch(values.strip("[]").split(",")) for _, name, values in lines}


@kit.feature("ensembles")
def ensemble(draw):
    peptide(draw)
    body = """
        Trajectory t = ensemble();
        Structure s = t.getFirstFrameAsStructure();
        emit("dihedrals", Angles.getDihedralPhi(s, 2).getInDegrees(), Angles.getDihedralPsi(s, 3).getInDegrees());
        emit("rmsd", Similarity.getSimilarityMatrixRMSD(t));
        emit("distances", Distances.getResidueDistanceMatrix(s, Distances.CLOSEST));
        emit("covariance", Dynamics.getCoordinateCovarianceMatrix(t));
        emit("components", Dynamics.getCumulativeVariances(t).subList(0, 5));
        emit("network", new GNM(s, 0.6543, Distances.ALPHACARBON).getMSFProfile());
    """
    return java(body)


@kit.feature("trajectories")
def binary_trajectory(draw):
    content, step = b"", draw.integer(1, 8)
    for number, frame in enumerate(peptide(draw)):
        content += struct.pack(">3i12s", 1993, 13, 12, b"GMX_trn_file")
        content += struct.pack(">13i2f", 0, 0, 36, 0, 0, 0, 0, 24 * 12, 0, 0, 24, number, 0, number * step, 0)
        content += struct.pack(">81f", 6, 0, 0, 0, 6, 0, 0, 0, 6, *(value for point in frame for value in point))
    kit.write("run.trr", content)
    body = """
        Structure s = IOData.readStructureFromGRO("0.gro");
        Trajectory t = IOData.readTrajectory(s, "run.trr");
        emit("frames", t.getNumberOfFrames(), t.getTimeStep());
        emit("fluctuations", Dynamics.getRMSFprofile(t, s));
        emit("ends", Distances.getDistanceTimeSeries(t, 2, 22));
        emit("covariance", Dynamics.getCoordinateCovarianceMatrix(t));
    """
    return java(body)


@kit.feature("applications")
def converter(draw):
    peptide(draw)
    kit.write("template.xml", DESCRIPTION)
    body = """
        Structure s = IOData.readStructureFromGRO(getArgumentValue("s"));
        IOData.writeStructureToPDB(getArgumentValue("o"), s);
        emit("converted", IOData.readStructureFromPDB("out.pdb").getAllAtomCoordinates().getAsMatrix());
        IOData.writeIndexSetToNDX("alpha.ndx", s.getAlphaCarbonIndexSet());
        Trajectory t = ensemble().getSubTrajectory(IOData.readIndexSetFromNDX("alpha.ndx"));
        emit("correlation", Dynamics.getCoordinateCorrelationMatrix(t));
    """
    return java(body, "-s", f"{draw.integer(0, 8)}.gro", "-o", "out.pdb")
