//! Direct evaluation in balls, against which exact results are checked.

use super::*;
use crate::number::RealBall;

pub const PREC: u32 = 160;

/// Evaluation that fails where a step may be undefined.
pub struct Point(pub [Ball; NAMES.len()]);

impl Point {
    pub fn enclose(&self, a: &Exact) -> Ball {
        a.enclose(PREC, &|parameter| self.0[parameter.id as usize].clone())
    }
}

fn defined(ball: Ball, is_defined: bool) -> Result<Ball, Stop> {
    if is_defined && ball.is_finite() && ball.log2_upper() < 200 { Ok(ball) } else { Err(Stop::Time) }
}

impl System for Point {
    type Value = Ball;

    fn leaf(&self, value: Exact) -> Ball {
        self.enclose(&value)
    }

    fn apply(&self, function: Function, a: &Ball) -> Result<Ball, Stop> {
        defined(a.apply(function, PREC), function != Function::Arg || a.excludes_zero())
    }

    fn operate(&self, operator: Operator, a: &Ball, b: &Ball) -> Result<Ball, Stop> {
        match operator {
            Operator::Add => defined(a.add(b, PREC), true),
            Operator::Subtract => defined(a.sub(b, PREC), true),
            Operator::Multiply => defined(a.mul(b, PREC), true),
            Operator::Divide => defined(a.div(b, PREC), true),
            _ => defined(a.pow(b, PREC), true),
        }
    }
}

/// The text's values wherever it is defined on a grid of its parameters, which holds zeros, cuts and ends.
pub fn on_grid(text: &str) -> Vec<(Point, Ball)> {
    let reals = |values: &[f64]| values.iter().map(|&value| RealBall::from_f64(value)).collect::<Vec<_>>();
    let values = |name: &str| -> Vec<Ball> {
        let values: &[f64] = match name {
            "p" | "q" => &[1.0, 0.015625, 0.5, 1.5, 2.0, 4.0, 9.0],
            "n" => &[1.0, 0.0, 0.25, 2.0, 9.0],
            "u" | "t" => &[1.0, -1.0, -0.5, 0.0, 0.125, 0.5],
            "z" | "w" => {
                let heights = reals(&[0.0, 1.0, -1.0, -4.0]);
                let column = |re: RealBall| heights.iter().map(move |im| Ball::new(re.clone(), im.clone()));
                return reals(&[1.0, -2.0, -1.0, 0.0, 0.5]).into_iter().flat_map(column).collect();
            }
            _ => &[1.0, -9.0, -2.0, -1.0, -0.5, 0.0, 0.25, 2.0, 4.0],
        };
        reals(values).into_iter().map(Ball::real).collect()
    };
    let mut points = vec![NAMES.map(|_| Ball::one())];
    for (slot, name) in NAMES.into_iter().enumerate() {
        if text.split(|letter: char| !letter.is_alphabetic()).any(|word| word == name) {
            let with = |point: &[Ball; NAMES.len()], value| {
                let mut point = point.clone();
                point[slot] = value;
                point
            };
            let line = |point| values(name).into_iter().map(move |value| with(point, value));
            points = points.iter().flat_map(line).collect();
        }
    }
    let expr = parse(text);
    points.into_iter().map(Point).filter_map(|point| point.evaluate(&expr).ok().map(|value| (point, value))).collect()
}

/// Whether each value on a grid may have one of these signs.
pub fn fits(signs: Signs, grid: &[(Point, Ball)]) -> bool {
    grid.iter().all(|(_, value)| signs & Signs::of_ball(value) != Signs::NONE)
}
