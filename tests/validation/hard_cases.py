"""Small flows that are hard on rounding: weak forces, slow decays, results that nearly cancel."""

from pathlib import Path

LID = 'boundaries={x="wall";y_min="wall";y_max={type="wall";velocity=[1,0];};};'
SQUARE = "domain={size=[1,1];cells=[24,24];};"
SLOW = "reference={velocity=0.3;};"
CHANNEL = SLOW + 'domain={size=[0.25,1];cells=[8,32];}; boundaries={y="wall";};'
TUNNEL = """domain={size=[3,1];cells=[72,24];}; reference={velocity=1;length=0.3;};
boundaries={x_min={type="inlet";velocity=["6*y*(1-y)","0"];ramp=0.5;};x_max="outlet";y="wall";};
output={probes=([1.5,0.4]);};"""
TORUS = 'domain={size=["2*pi","2*pi"];cells=[32,32];}; reference={velocity=1;};'
VORTEX = '"sin(x)*cos(y)","-cos(x)*sin(y)"'


def rod(height: float, more: str = "") -> str:
    return f'bodies=({{shape="cylinder";center=[0.8,{height}];radius=0.15;{more}}});'


def rings(outer_spin: float) -> str:
    return f"""domain={{size=[1,1];cells=[32,32];origin=[-0.5,-0.5];}}; fluid={{viscosity=0.05;}};
    bodies=({{shape="cylinder";center=[0,0];radius=0.21;spin=2;}},
            {{shape="cylinder";center=[0,0];radius=0.44;invert=true;spin={outer_spin};}});
    time={{end=6;}};"""


def pores(force: str) -> str:
    return f"""{SQUARE}{SLOW} fluid={{viscosity=0.1;force=[{force}];}}; time={{end=12;}};
    bodies=({{shape="cylinder";center=[0.47,0.52];radius=0.33;}});"""


FLOWS = {
    "cavity": f"{SQUARE}{LID} fluid={{viscosity=0.01;}}; time={{end=30;}};",
    "young-cavity": f"{SQUARE}{LID} fluid={{viscosity=0.01;}}; time={{end=1;}};",
    "viscous-cavity": f"{SQUARE}{LID} fluid={{viscosity=0.3;}}; time={{end=4;}};",
    "channel": f"{CHANNEL} fluid={{viscosity=0.05;force=[0.1,0];}}; time={{end=25;}};",
    "rising-channel": f"{CHANNEL} fluid={{viscosity=0.005;force=[0.01,0];}}; time={{end=20;}};",
    "heavy-channel": f"{CHANNEL} fluid={{viscosity=0.05;force=[0.1,-50];}}; time={{end=10;}};",
    "weak-push": f"""{SQUARE} fluid={{viscosity=0.01;force=[1e-5,0];}};
        initial={{velocity=[1,0];}}; time={{end=20;}};""",
    "weak-cross-push": f"""{SQUARE} fluid={{viscosity=0.01;force=[0,1e-4];}};
        initial={{velocity=[1,0];}}; time={{end=20;}};""",
    "vortex": f"""{TORUS} fluid={{viscosity=0.02;}}; initial={{velocity=[{VORTEX}];}};
        time={{end=60;}};""",
    "dying-vortex": f"""{TORUS} fluid={{viscosity=0.1;}}; initial={{velocity=[{VORTEX}];}};
        time={{end=60;}};""",
    "carried-vortex": f"""{TORUS} fluid={{viscosity=0.02;}}; time={{end=60;}};
        initial={{velocity=["0.7+0.3*sin(x)*cos(y)","0.01-0.3*cos(x)*sin(y)"];}};""",
    "shear": f"""{TORUS} fluid={{viscosity=0.9;force=["0.9*sin(y)","0"];}}; time={{end=20;}};""",
    "two-vortices": f"""{TORUS} fluid={{viscosity=0.01;}}; time={{end=80;}};
        initial={{velocity=["sin(y)+0.4*cos(2*y+x)","0.6*sin(x+1)-0.2*cos(2*y+x)"];}};""",
    "chaos": f"""{TORUS} fluid={{viscosity=0.012;force=["0.12*sin(3*y)","0"];}}; time={{end=400;}};
        initial={{velocity=["0.5*sin(y+1)","0.5*sin(x+2)"];noise=0.05;}};""",
    "young-chaos": f"""{TORUS} fluid={{viscosity=0.012;force=["0.12*sin(3*y)","0"];}};
        time={{end=90;}}; initial={{velocity=["0.5*sin(y+1)","0.5*sin(x+2)"];noise=0.05;}};""",
    "stirred-tank": f"""{SQUARE} boundaries={{x="wall";y="wall";}}; fluid={{viscosity=0.02;}};
        initial={{velocity=["sin(pi*x)^2*sin(2*pi*y)","-sin(2*pi*x)*sin(pi*y)^2"];}};
        time={{end=8;}};""",
    "rod": f"{TUNNEL}{rod(0.47)} fluid={{viscosity=0.02;}}; time={{end=10;}};",
    "centred-rod": f"{TUNNEL}{rod(0.5)} fluid={{viscosity=0.02;}}; time={{end=10;}};",
    "all-but-centred-rod": f"{TUNNEL}{rod(0.5002)} fluid={{viscosity=0.02;}}; time={{end=10;}};",
    "spinning-rod": f"{TUNNEL}{rod(0.5, 'spin=1;')} fluid={{viscosity=0.02;}}; time={{end=10;}};",
    "shedding-rod": f"{TUNNEL}{rod(0.47)} fluid={{viscosity=0.003;}}; time={{end=25;}};",
    "centred-shedding": f"{TUNNEL}{rod(0.5)} fluid={{viscosity=0.003;}}; time={{end=45;}};",
    "rings": rings(0),
    "corotating-rings": rings(1.99),
    "pores": pores("1,0"),
    "slanted-pores": pores("1,1e-3"),
    "pressure-slit": """domain={size=[2,1];cells=[40,20];}; fluid={viscosity=1;}; time={end=2;};
        lbm={tau=1;}; reference={velocity=0.05;};
        boundaries={y="wall";x_min={type="outlet";pressure=1;};x_max="outlet";};
        bodies=({shape="box";min=[0.5,0];max=[1.5,0.8];});""",
    "ball": """domain={size=[1,1,1];cells=[14,14,14];}; fluid={viscosity=0.1;force=[0.5,0,0];};
        bodies=({shape="sphere";center=[0.5,0.48,0.53];radius=0.3;}); time={end=5;};
        reference={velocity=0.5;};""",
}

CASES: dict[str, str] = {
    f"{name}-{solver}": f'solver="{solver}"; {text}'
    for name, text in FLOWS.items()
    for solver in ("lbm", "fvm")
} | {path.stem: path.read_text() for path in sorted(Path(__file__).parent.glob("digits/*.cfg"))}
